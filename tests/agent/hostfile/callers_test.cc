#include "agent/hostfile/host_file.h"
#include "tests/support/status.h"

namespace secateur::agent {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(CallersTest, ReadsHeadersInOrderOfNameAndRefusesWhatIsUnsafe) {
  ASSERT_OK_AND_ASSIGN(
      const HostFile file,
      ParseHostFile("callers: {user: {header: Authorization, hash: true, salt: s}, team: X-Team}",
                    "a.yaml"));
  EXPECT_THAT(file.callers, ElementsAre(CallerHeader{"team", "x-team"},
                                        CallerHeader{"user", "authorization", true, "s"}));
  const std::pair<const char*, const char*> kCases[] = {
      {"{who: x-api-key}", "hash: true"},
      {"{Team: x-team}", "lower-case"},
      {"{team: 'x-team: web'}", "name of a request header"},
      {"{team: {header: x-team, salt: s}}", "hash: true"},
      {"{a: a, b: b, c: c, d: d, e: e}", "at most 4"},
  };
  for (const auto& [section, cause] : kCases) {
    const std::string error =
        testing::ErrorOf(ParseHostFile(std::string("\ncallers: ") + section, "a.yaml"));
    EXPECT_THAT(error, HasSubstr("a.yaml:2"));
    EXPECT_THAT(error, HasSubstr(cause));
  }
}

}  // namespace
}  // namespace secateur::agent
