// The operators' commands, on the real binary.

#include "common/base/text.h"
#include "tests/harness/harness.h"
#include "tests/support/status.h"

namespace secateur::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr std::string_view kFleetFile = R"(lists:
  - name: laptops
    hosts: "env=dev,team!=research"
    clients: [claude-code]
    remove: [Workflow, "mcp__notion__*"]
    keep: [mcp__notion__API-post-search]
    compact: { enums: ["*"], patterns: ["mcp__shop__*"] }
  - name: trial
    mode: observe
    remove: [Cron]
pricing:
  endpoints:
    - hosts: [gateway.example.com]
      multiplier: 0.85
)";

class CommandsTest : public ::testing::Test {
 protected:
  std::unique_ptr<AgentProcess> Join(const std::string& name, const Arguments& token_flags = {}) {
    Arguments flags = server_.JoinFlags(token_flags);
    flags.insert(flags.end(), {"--name", name});
    auto agent = std::make_unique<AgentProcess>(home_, stand_in_, flags, name);
    Converge();
    return agent;
  }

  void Converge() {
    ASSERT_TRUE(
        WaitUntil([&] { return home_.Ok({"agents"}).find(" 0 not on the") != std::string::npos; }));
  }

  // What the provider is offered in a new conversation.
  std::vector<std::string> Offered(const AgentProcess& agent) {
    standin::Conversation({.tools = standin::SampleTools({"Read", "Workflow"})})
        .Turn(agent.To("anthropic"), {});
    return stand_in_.provider.Last().receipt.question.tools;
  }

  std::string Failure(const Arguments& arguments) {
    const CliResult result = home_.Cli(arguments);
    EXPECT_EQ(result.exit_code, 1) << result.out;
    return result.err;
  }

  Home home_;
  StandIn stand_in_;
  ServerProcess server_{home_};
};

TEST_F(CommandsTest, AFlagReplacesItsFieldAndEachChangeIsARevision) {
  home_.Ok({"lists", "set", "l", "--remove", "A,B", "--keep", "K", "--compact-enums", "E"});
  EXPECT_THAT(
      home_.Ok({"lists", "set", "l", "--remove", "B, C", "--compact-patterns", "P"}),
      HasSubstr(
          "list l, revision 2\n  - remove A\n  + remove C\n  + compact.patterns P\n  affects"));
  EXPECT_EQ(home_.Ok({"lists", "set", "l", "--also-remove", "C"}),
            "list l, revision 2: no change\n");
  EXPECT_THAT(home_.Ok({"lists", "set", "l", "--keep", ""}), HasSubstr("revision 3\n  - keep K\n"));
  EXPECT_THAT(Failure({"lists", "set", "l", "--remove", "Z", "--if-revision", "2"}),
              HasSubstr("is at revision 3 (by admin), not 2"));
  EXPECT_THAT(home_.Ok({"lists", "rollback", "l"}), HasSubstr("revision 4\n  + keep K\n"));
  home_.Ok({"lists", "delete", "l"});
  EXPECT_THAT(Failure({"lists", "show", "l"}), HasSubstr("there is no list l"));
  home_.Ok({"lists", "rollback", "l", "--to", "1"});
  EXPECT_THAT(home_.Ok({"lists", "show", "l"}), HasSubstr("remove: [A, B]\nkeep: [K]"));
  EXPECT_EQ(TextAt(home_.OkJson({"lists", "history", "l"}), "/revisions/0/note"), "rollback to 1");
  EXPECT_THAT(Failure({"lists", "set", "local"}), HasSubstr("each host's own settings"));
  EXPECT_THAT(Failure({"lists", "set", "l", "--hosts", "env="}),
              HasSubstr("--hosts: selector `env=`"));
}

TEST_F(CommandsTest, ApplyIsIdempotentDiffShowsDriftAndExportRoundTrips) {
  const auto agent = Join("mac", {"--label", "env=dev"});
  home_.Ok({"lists", "set", "stray", "--remove", "X"});
  home_.Write("fleet.yaml", kFleetFile);
  const CliResult drift = home_.Cli({"diff", "-f", "fleet.yaml"});
  EXPECT_EQ(drift.exit_code, 3);
  EXPECT_THAT(drift.out, AllOf(HasSubstr("+ remove Workflow"), HasSubstr("affects 1 host: mac"),
                               HasSubstr("list stray\n  - list"), HasSubstr("pricing")));

  const std::string version = drift.out.substr(drift.out.rfind(' ') + 1, 12);
  home_.Ok({"apply", "-f", "fleet.yaml", "--if-version", version});
  EXPECT_THAT(Failure({"apply", "-f", "fleet.yaml", "--if-version", version}),
              HasSubstr("has changed"));
  const std::string log = home_.Ok({"audit-log"});
  EXPECT_EQ(home_.Ok({"apply", "-f", "fleet.yaml"}), "The fleet matches the file.\n");
  EXPECT_EQ(home_.Ok({"audit-log"}), log);

  const std::string exported = home_.Ok({"export"});
  home_.Write("empty.yaml", "lists: []\npricing: {}\n");
  home_.Ok({"apply", "-f", "empty.yaml"});
  EXPECT_EQ(home_.Cli({"diff", "-f", "-"}, home_.Ok({"export"})).exit_code, 0);
  EXPECT_EQ(home_.Cli({"apply", "-f", "-"}, exported).exit_code, 0);
  EXPECT_EQ(home_.Ok({"export"}), exported);
  EXPECT_EQ(home_.Cli({"diff", "-f", "fleet.yaml"}).exit_code, 0);
}

TEST_F(CommandsTest, ABadFileNamesItsLineAndChangesNothing) {
  home_.Ok({"lists", "set", "keeper"});
  const std::string before = home_.Ok({"export"});
  const std::pair<const char*, const char*> cases[] = {
      {"lists:\n  - name: a\n    remvoe: [X]\n", "f.yaml:3: "},
      {"lists:\n  - name: a\n    remvoe: [X]\n", "remove"},
      {"lists:\n  - name: a\n  - name: a\n", "f.yaml:3: lists[1]: list a is also on line 2"},
      {"lists:\n  - name: a\n    hosts: env in dev\n", "f.yaml:3: "},
      {"lists:\n  - name: a\n    hosts: !ci\n", "f.yaml:3: "},
      {"lists:\n  - name: a\n  - name: local\n", "list local"},
      {"lists:\n  - name: a\n    mode:\n", "mode: has no value"},
      {"lists:\n", "write `lists: []`"},
      {"", "write `lists: []`"}};
  for (const auto& [text, cause] : cases) {
    home_.Write("f.yaml", text);
    EXPECT_THAT(Failure({"apply", "-f", "f.yaml"}), HasSubstr(cause)) << text;
  }
  EXPECT_EQ(home_.Ok({"export"}), before);
}

TEST_F(CommandsTest, LabelsTargetListsAndAHaltReachesEveryHost) {
  const auto a = Join("a", {"--label", "team=red"});
  const auto b = Join("b");
  home_.Ok({"lists", "set", "reds", "--hosts", "team=red", "--remove", "Workflow"});
  Converge();
  EXPECT_THAT(Offered(*a), ElementsAre("Read"));
  EXPECT_THAT(Offered(*b), ElementsAre("Read", "Workflow"));
  EXPECT_THAT(home_.Ok({"agents", "show", "b"}), HasSubstr("`team=red` does not hold"));

  home_.Write("teams.csv",
              "\xEF\xBB\xBFTeam;Host;Site\r\n\r\n\"red\";b;\r\nblue;nobody;New York\r\n");
  EXPECT_THAT(home_.Ok({"agents", "--hosts", "team=red"}), HasSubstr("1 host:"));
  home_.Ok({"agents", "label", "--from", "teams.csv", "--skip-unknown"});
  Converge();
  EXPECT_THAT(Offered(*b), ElementsAre("Read"));
  EXPECT_THAT(home_.Ok({"agents", "show", "b"}), HasSubstr("team=red (from the operator)"));

  home_.Ok({"halt"});
  Converge();
  EXPECT_THAT(Offered(*a), ElementsAre("Read", "Workflow"));
  EXPECT_THAT(Offered(*b), ElementsAre("Read", "Workflow"));
  home_.Ok({"halt", "--undo"});
  home_.Ok({"agents", "label", "a", "team=blue"});
  home_.Ok({"agents", "label", "a", "team-"});
  Converge();
  EXPECT_THAT(Offered(*a), ElementsAre("Read"));

  server_.Stop();
  EXPECT_THAT(Failure({"halt"}), HasSubstr("add --local"));
  home_.Ok({"halt", "--local"});
  EXPECT_THAT(Offered(*b), ElementsAre("Read", "Workflow"));
  home_.Ok({"halt", "--local", "--data", "a"});
  EXPECT_TRUE(WaitUntil([&] { return Offered(*a).size() == 2; }));
}

TEST_F(CommandsTest, OperatorsActUnderTheirOwnNamesUntilRevoked) {
  home_.Ok(
      {"tokens", "create", "--role", "operator", "--name", "ada", "--write-context", "ada.yaml"});
  home_.Ok({"lists", "set", "l", "--context", "ada.yaml"});
  EXPECT_THAT(Failure({"tokens", "create", "--context", "ada.yaml"}),
              HasSubstr("needs the role admin"));
  EXPECT_EQ(TextAt(home_.OkJson({"audit-log", "--limit", "1"}), "/entries/0/actor"), "ada");
  home_.Ok({"tokens", "revoke", "ada"});
  EXPECT_THAT(Failure({"lists", "--context", "ada.yaml"}), HasSubstr("was revoked"));

  const std::string viewer(Trim(home_.Ok({"tokens", "create", "--role", "viewer"})));
  EXPECT_THAT(home_.Ok({"tokens"}) + home_.Ok({"audit-log"}), Not(HasSubstr(viewer)));
  home_.environment["SECATEUR_OPERATOR_TOKEN"] = viewer;
  EXPECT_THAT(Failure({"halt"}), HasSubstr("has the role viewer"));
}

TEST_F(CommandsTest, ARevokedHostLeavesTheListAndGoesOnServing) {
  const auto agent = Join("lost");
  EXPECT_THAT(home_.Ok({"agents", "revoke", "lost"}), HasSubstr("Revoked its join token"));
  EXPECT_THAT(home_.Ok({"agents"}), HasSubstr("No host"));
  EXPECT_EQ(TextAt(home_.OkJson({"agents", "--all"}), "/hosts/0/state"), "HOST_STATE_REVOKED");
  EXPECT_EQ(Offered(*agent).size(), 2);
}

TEST_F(CommandsTest, ABackupNeverOverwritesAFile) {
  home_.Ok({"server", "backup", "--data", "server", "copy.db"});
  EXPECT_THAT(Failure({"server", "backup", "--data", "server", "copy.db"}),
              HasSubstr("exists already"));
  EXPECT_THAT(Failure({"server", "backup", "--data", "nowhere", "x.db"}), HasSubstr("there is no"));
}

}  // namespace
}  // namespace secateur::testing
