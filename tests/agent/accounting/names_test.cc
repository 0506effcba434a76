#include "agent/accounting/names.h"

#include <fmt/format.h>

#include "agent/accounting/books.h"
#include "tests/agent/accounting/records.h"
#include "tests/support/status.h"

namespace secateur::agent {
namespace {

TEST(NamesTest, KeepsAnyTextThatCanBePrinted) {
  Names names(10);
  EXPECT_EQ(names.Admit("größe"), "größe");
  EXPECT_EQ(names.Admit("a\x1b[0m\xff"), "a?[0m?");
}

TEST(NamesTest, ACallIsReportedByNameHoweverManyNamesWereOffered) {
  Books books(v1::AccountState(), [](const std::string&) { return v1::ConversationMemory(); });
  std::vector<std::string> many(5100);
  for (int i = 0; std::string& name : many) name = fmt::format("tool{}", i++);
  RequestRecord flood = testing::Record({.input = 1}, "flood");
  flood.manifest = testing::ManifestOf(many);
  books.Book(flood);
  books.TakeChanges(true);

  RequestRecord call = testing::Record({.input = 1});
  call.calls = {"Workflow"};
  books.Book(call);
  const v1::Report report = books.TakeChanges(false).report;
  ASSERT_EQ(report.tools_size(), 1);
  EXPECT_EQ(report.tools(0).tool(), "Workflow");
  EXPECT_EQ(report.tools(0).calls(), 1);
}

}  // namespace
}  // namespace secateur::agent
