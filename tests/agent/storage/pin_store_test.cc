#include "agent/storage/pin_store.h"

#include <absl/time/clock.h>

#include "agent/edit/edit.h"
#include "common/base/hash.h"
#include "tests/support/paths.h"
#include "tests/support/proto.h"
#include "tests/support/status.h"

namespace secateur::agent {
namespace {

std::string CallId(int n) { return "toolu_0123456789_" + std::to_string(n); }

PinBook::AcceptedTurn Sighted(int call, absl::Time time = absl::Now()) {
  return {.time = time, .marks = {Hash(CallId(call))}};
}

std::optional<PinBook::Found> FindByCall(const PinBook& book, int call) {
  const std::string text =
      R"({"messages":[{"role":"assistant","content":[{"type":"tool_use","id":")" + CallId(call) +
      R"("}]}]})";
  const ParsedBody body(text, &kAnthropic);
  return book.Find(Clues(body.request(), 0, 0), absl::Now());
}

TEST(PinStoreTest, APinOutlastsARestartWhole) {
  const testing::TempFolder folder;
  const FrozenListsPtr frozen =
      Freeze(testing::FromText<v1::ListSet>("lists { name: 'l' remove: 'A' }"), 7);
  {
    PinBook book;
    ASSERT_OK_AND_ASSIGN(const auto store, PinStore::Open(folder.Path("pins"), book, absl::Now));
    book.Add({.conversation = 5,
              .edit = {.lists = frozen,
                       .loader = {"mcp__secateur", "load_tools"},
                       .loading = Loading::kByInsertion,
                       .spared = {"B"}},
              .generation = 3},
             Sighted(1));
    book.Add({}, Sighted(2));
  }
  PinBook book;
  ASSERT_OK_AND_ASSIGN(const auto store, PinStore::Open(folder.Path("pins"), book, absl::Now));
  const std::shared_ptr<const Pin> pin = FindByCall(book, 1).value().pin;
  EXPECT_EQ(pin->conversation, 5);
  EXPECT_EQ(pin->generation, 3);
  EXPECT_EQ(pin->edit.spared, std::vector<std::string>{"B"});
  EXPECT_EQ(pin->edit.lists->hash, frozen->hash);
  EXPECT_EQ(pin->edit.loader.space(), "mcp__secateur");
  EXPECT_EQ(pin->edit.loading, Loading::kByInsertion);
  EXPECT_EQ(pin->edit.lists->rewrite_version, 7);
  EXPECT_EQ(pin->edit.lists->lists.lists(0).remove(0), "A");
  EXPECT_TRUE(FindByCall(book, 2).value().pin->edit.lists->empty());
  EXPECT_GT(book.Add({}, Sighted(3, absl::UnixEpoch())), FindByCall(book, 2).value().id);
}

TEST(PinStoreTest, ACorruptFileIsDataLoss) {
  const testing::TempFolder folder;
  PinBook book;
  const std::string path = folder.Write("pins", std::string(8192, 'x'));
  EXPECT_TRUE(absl::IsDataLoss(PinStore::Open(path, book, absl::Now).status()));
}

TEST(PinBookTest, KeepsTheFirstAndLatestMarksOfALongConversation) {
  PinBook book;
  const int64_t id = book.Add({}, Sighted(0));
  for (int call = 1; call <= 100; ++call) book.Note(id, Sighted(call));
  EXPECT_TRUE(FindByCall(book, 0));
  EXPECT_FALSE(FindByCall(book, 50));
  EXPECT_TRUE(FindByCall(book, 100));
}

TEST(PinBookTest, AtItsLimitTheIdlestGo) {
  PinBook book(20);
  const absl::Time start = absl::Now();
  for (int n = 0; n < 20; ++n) book.Add({}, Sighted(n, start + absl::Seconds(n)));
  book.Note(FindByCall(book, 0).value().id, Sighted(0, start + absl::Seconds(99)));
  book.Add({}, Sighted(20));
  EXPECT_TRUE(FindByCall(book, 0));
  EXPECT_FALSE(FindByCall(book, 1));
  EXPECT_TRUE(FindByCall(book, 19));
}

}  // namespace
}  // namespace secateur::agent
