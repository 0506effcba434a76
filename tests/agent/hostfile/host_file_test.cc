#include "agent/hostfile/host_file.h"

#include <random>

#include <absl/strings/str_replace.h>

#include "agent/hostfile/patch.h"
#include "tests/support/status.h"

namespace secateur::agent {
namespace {

using ::testing::ElementsAre;
using testing::ErrorOf;
using ::testing::HasSubstr;

const std::string kPlugins = "pipeline:\n outbound:\n  plugins:\n";
const std::string kEntry = kPlugins + "  - inference-parser # é\n  - name: tool-prune\n";

TEST(HostFileTest, ReadsEverySection) {
  ASSERT_OK_AND_ASSIGN(const HostFile host, ParseHostFile(kEntry + R"(    on_error: Observe
    config:
      remove: [A, "mcp__*"]
      keep: B
      paths: [/v1/messages]
      compact: {enums: ["*"]}
pricing:
  endpoints:
    - hosts: [gw.internal]
      models: {"*opus*": {input_cost_per_million: 3.80}}
upstreams:
  gw: https://gw.internal/base
  anthropic: {billing: subscription}
)",
                                                          "f"));
  EXPECT_EQ(host.list.name(), "local");
  EXPECT_THAT(host.list.remove(), ElementsAre("A", "mcp__*"));
  EXPECT_THAT(host.list.keep(), ElementsAre("B"));
  EXPECT_THAT(host.list.paths(), ElementsAre("/v1/messages"));
  EXPECT_THAT(host.list.compact().enums(), ElementsAre("*"));
  EXPECT_TRUE(host.observe);
  EXPECT_EQ(host.pricing.endpoints(0).models(0).rates().input(), 3'800'000);
  EXPECT_THAT(host.upstreams, ElementsAre(HostUpstream{"gw", "https://gw.internal/base"},
                                          HostUpstream{"anthropic", "", true}));
}

TEST(HostFileTest, TakesAListsFieldsAtItsTopLevel) {
  const std::string text = "keep: B\nmode: observe\n" + kEntry + "    config: {remove: [A]}\n";
  ASSERT_OK_AND_ASSIGN(const HostFile host, ParseHostFile(text, "f"));
  EXPECT_THAT(host.list.keep(), ElementsAre("B"));
  EXPECT_THAT(host.list.remove(), ElementsAre("A"));
  EXPECT_EQ(host.list.mode(), v1::MODE_OBSERVE);
  EXPECT_THAT(ErrorOf(ParseHostFile("remove: C\n" + text, "f")), HasSubstr("on line 1 too"));
  EXPECT_THAT(ErrorOf(ParseHostFile("kepe: [B]", "f")), HasSubstr("did you mean `keep`"));
  EXPECT_EQ(WithRemoveList("remove: [X] # mine\n", "f", {"A"}).value(), "remove: [A] # mine\n");
}

TEST(PatchTest, SetsTheCompanysProxy) {
  EXPECT_EQ(WithProxy("proxy:\n  no_proxy: [a] # mine\n", "f",
                      {{"https", "http://p:1"}, {"no_proxy", "a,b"}})
                .value(),
            "proxy:\n  no_proxy: [a, b] # mine\n  https: \"http://p:1\"\n");
}

TEST(HostFileTest, RefusesWithLineAndCause) {
  const std::pair<std::string, const char*> kCases[] = {
      {kPlugins + "  - tool-prune\n", "f:4: pipeline.outbound.plugins[0]: tool-prune needs"},
      {kEntry + "  - mcp-parser\n", "must come before tool-prune"},
      {kEntry + "  - tool-prune\n", "listed twice"},
      {kPlugins + "  - jwt-validation\n", "unknown plugin `jwt-validation`"},
      {kEntry + "    config:\n      remov: [A]\n", "did you mean `remove`"},
      {kEntry + "    config:\n      keep: [A]\n      remove: A, B\n", "f:8: "},
      {kEntry + "    on_error: ignore\n", "not one of enforce, observe"},
      {"upstreams:\n  gw: gw.internal\n", "f:2: upstreams.gw: "},
      {"lists: []\n", "unknown key `lists`"},
  };
  for (const auto& [text, error] : kCases) {
    EXPECT_THAT(ErrorOf(ParseHostFile(text, "f")), HasSubstr(error));
  }
}

TEST(PatchTest, ChangesTheRemoveListAndNoOtherByte) {
  const std::pair<std::string, std::string> kCases[] = {
      {"    config:\n      remove: [] # none\n", "    config:\n      remove: [A, B] # none\n"},
      {"    config: {remove: [X, 'A', Y]}", "    config: {remove: ['A', B]}"},
      {"    config: {remove: [ B,A ]}", "    config: {remove: [ B,A ]}"},
      {"    config:\n      remove: [\n        X,\n        A, # a\n        B,\n      ]\n",
       "    config:\n      remove: [\n        A, # a\n        B,\n      ]\n"},
      {"    config:\n      remove:\n      # why\n      - \"A\" # a\n      - X\n      keep: [K]\n",
       "    config:\n      remove:\n      # why\n      - \"A\" # a\n      - B\n      keep: [K]\n"},
      {"    config:\n      remove:\n        - X",
       "    config:\n      remove:\n        - A\n        - B"},
      {"    config:\n      remove: # later\n\n", "    config:\n      remove: [A, B] # later\n\n"},
      {"    config:\n      remove: ~\n", "    config:\n      remove: [A, B]\n"},
      {"    config:\n      keep:\n       - K\n# end\n",
       "    config:\n      keep:\n       - K\n      remove: [A, B]\n# end\n"},
      {"    config: {keep: [K]}\n", "    config: {remove: [A, B], keep: [K]}\n"},
      {"", "    config: {remove: [A, B]}\n"},
  };
  for (const auto& [before, after] : kCases) {
    for (const char* newline : {"\n", "\r\n"}) {
      const auto saved = [&](const std::string& tail) {
        return absl::StrReplaceAll("\xEF\xBB\xBF" + kEntry + tail, {{"\n", newline}});
      };
      SCOPED_TRACE(before);
      EXPECT_EQ(WithRemoveList(saved(before), "f", {"A", "B"}).value_or(""), saved(after));
      EXPECT_EQ(WithRemoveList(saved(after), "f", {"A", "B"}).value_or(""), saved(after));
    }
  }
}

TEST(PatchTest, TurnsAnyListIntoAnyOtherAndKeepsItsComments) {
  std::mt19937_64 random(1);
  const auto subset = [&] {
    std::vector<std::string> names;
    for (const char* name : {"A", "B-b", "c*", "D", "E"}) {
      if (random() % 2 == 0) names.emplace_back(name);
    }
    return names;
  };
  for (int run = 0; run < 500; ++run) {
    const bool flow = random() % 2 == 0;
    std::string text = kEntry + "    config:\n      remove:" + (flow ? " [" : "");
    const char* separator = "";
    for (const std::string& name : subset()) {
      const char* const kBreaks[] = {"\n       ", " # note\n       ", " ", ""};
      text += fmt::format("{}{}{}{}", separator, kBreaks[random() % (flow ? 4 : 2)],
                          flow ? "" : "- ", random() % 2 == 0 ? name : "'" + name + "'");
      if (flow) separator = random() % 4 == 0 ? " # before\n       ," : ",";
    }
    text += flow ? "]\n" : "\n";
    SCOPED_TRACE(text);
    const std::vector<std::string> wanted = subset();
    ASSERT_OK_AND_ASSIGN(const std::string patched, WithRemoveList(text, "f", wanted));
    EXPECT_THAT(ParseHostFile(patched, "f")->list.remove(),
                ::testing::UnorderedElementsAreArray(wanted));
    EXPECT_EQ(std::ranges::count(patched, '#'), std::ranges::count(text, '#'));
  }
}

TEST(PatchTest, AddsAPipelineButDoesNotGuessAtAnAlias) {
  EXPECT_EQ(WithRemoveList("# mine", "f", {"A"}).value(), "# mine\n" + PipelineYaml({"A"}));
  EXPECT_THAT(
      ErrorOf(WithRemoveList(kEntry + "    config: {keep: &k [K], remove: *k}", "f", {"A"})),
      HasSubstr("Set this yourself: remove: [A]"));
}

TEST(PatchTest, SetsAnUpstream) {
  const std::pair<const char*, const char*> kCases[] = {
      {"", "upstreams:\n  gw: \"http://b\"\n"},
      {"upstreams:\n", "upstreams: {gw: \"http://b\"}\n"},
      {"upstreams:\n  gw: http://a # old\n", "upstreams:\n  gw: \"http://b\" # old\n"},
      {"upstreams:\n  x: http://a\n", "upstreams:\n  x: http://a\n  gw: \"http://b\"\n"},
      {"upstreams:\n  gw:\n    billing: metered\n",
       "upstreams:\n  gw:\n    billing: metered\n    url: \"http://b\"\n"},
  };
  for (const auto& [before, after] : kCases) {
    EXPECT_EQ(WithUpstream(before, "f", "gw", "http://b").value_or(""), after);
  }
}

}  // namespace
}  // namespace secateur::agent
