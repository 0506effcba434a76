#include "common/rules/lists.h"

#include "common/rules/fields.h"
#include "tests/support/proto.h"
#include "tests/support/status.h"

namespace secateur::rules {
namespace {

using testing::FromText;
using ::testing::HasSubstr;

TEST(ValidateTest, NamesTheFieldAtFault) {
  const auto error = [](const char* text) {
    return testing::ErrorOf(Validate(FromText<v1::ToolList>(text)));
  };
  EXPECT_EQ(error(R"(name: "laptops" remove: "mcp__*" clients: "codex")"), "");
  EXPECT_THAT(error(R"(name: "two words")"), HasSubstr("name:"));
  EXPECT_THAT(error(R"(name: "a" remove: "Read Write")"), HasSubstr("remove: \"Read Write\""));
  EXPECT_THAT(error(R"(name: "a" clients: "claude")"), HasSubstr("claude-code"));
  EXPECT_THAT(error(R"(name: "a" paths: "/v1/messages?beta=true")"), HasSubstr("no query"));
}

}  // namespace
}  // namespace secateur::rules
