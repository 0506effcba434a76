#include <atomic>

#include "cli/tools/client_settings.h"
#include "common/http/listener.h"
#include "tests/harness/harness.h"
#include "tests/support/proto.h"
#include "tests/support/status.h"

namespace secateur::testing {
namespace {

using standin::Print;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

const std::string kSchema =
    R"({"type":"object","properties":{"id":{"type":"string","pattern":"^[0-9a-f]{8}$"},)"
    R"("to":{"pattern":"^[0-9a-f]{8}$"},"how":{"anyOf":[{"const":"a","type":"string"},)"
    R"({"const":"b","type":"string"}]}}})";

std::string Definition(std::string_view name, std::string_view key = "inputSchema") {
  return fmt::format(R"({{"name":"{}","description":"Moves é.","{}":{}}})", name, key, kSchema);
}

std::string Names(const Json& report) {
  std::string names;
  for (const Json& tool : report.at("tools").as_array()) names += TextAt(tool, "/name") + " ";
  return names;
}

TEST(AuditTest, EveryFormOfADefinitionCountsTheSame) {
  Home home;
  const auto total = [&](const std::string& text) {
    return IntAt(home.OkJson({"tools", "audit", home.Write("t.json", text)}), "/totalTokens");
  };
  const int64_t plain = total("[" + Definition("move") + "]");
  const std::string parameters = Definition("move", "parameters");
  for (const std::string& text : {
           R"({"jsonrpc":"2.0","id":1,"result":{"tools":[)" + Definition("move") + "]}}",
           R"({"messages":[],"tools":[{"type":"function","function":)" + parameters + "}]}",
           R"({"contents":[],"tools":[{"functionDeclarations":[)" + parameters + "]}]}",
           R"({"toolConfig":{"tools":[{"toolSpec":{"name":"move","description":"Moves é.",)"
           R"("inputSchema":{"json":)" +
               kSchema + R"(}}},{"cachePoint":{}}]}})",
           "\xEF\xBB\xBF[ {\r\n\"input_schema\" : " + kSchema +
               R"(, "description": "Moves \u00e9.", "name": "m\u006fve"} ])",
           "// ours\n[" + Definition("move") + ",]",
       }) {
    EXPECT_EQ(total(text), plain) << text;
  }
  EXPECT_THAT(home.Cli({"tools", "audit", home.Write("t.json", "[\n{\n!")}).err,
              HasSubstr("t.json:3: not JSON"));
}

TEST(AuditTest, FindsTheToolsOfRealRequests) {
  Home home;
  const std::pair<std::string, size_t> kCases[] = {{"claude-code-mcp-nosearch", 110},
                                                   {"codex-default", 12},
                                                   {"codex-tools-mcp", 106},
                                                   {"gemini-cli-mcp", 96},
                                                   {"opencode-chat", 10}};
  for (const auto& [name, count] : kCases) {
    const std::string file = SourcePath("tests/data/traffic/" + name + "/02.json");
    EXPECT_EQ(home.OkJson({"tools", "audit", file}).at("tools").as_array().size(), count) << name;
  }
}

TEST(AuditTest, APublishedPluginComesToItsKnownSize) {
  const auto file = SharedPath("mcp/sil-openclaw.json");
  if (!file) GTEST_SKIP();
  const Json report = Home().OkJson({"tools", "audit", *file});
  EXPECT_EQ(IntAt(report, "/totalTokens"), 4843);
  EXPECT_EQ(IntAt(report, "/tools/0/tokens"), 2234);
}

TEST(AuditTest, ServesAPluginAuthorsChecks) {
  Home home;
  const auto plugin = [&](const std::string& more) {
    return home.Write("plugin.mjs",
                      "console.log('{loading'); setInterval(() => {}, 1000);"
                      "export function registerAll(api) { api.logger.info(`${api.id}`);"
                      "api.registerTool(" +
                          Definition("move", "parameters") + ");" + more + "}");
  };
  const std::string text = home.Ok({"tools", "audit", "--plugin", plugin(""), "--diff"});
  EXPECT_THAT(text, AllOf(HasSubstr("! past 1:10"), HasSubstr("2 times in 1 tool"),
                          HasSubstr(R"(+ move/properties/how: "enum":["a","b"])"),
                          HasSubstr(R"(- move/properties/to: "pattern")"),
                          HasSubstr("Claude counts more")));
  EXPECT_THAT(
      home.Ok({"tools", "audit", "--plugin", plugin(""), "--diff", "--keep", "move"}),
      AllOf(HasSubstr("kept on purpose"), Not(HasSubstr("1:10")), Not(HasSubstr("+ move"))));

  const Json old = home.OkJson({"tools", "audit", "--plugin", plugin("")});
  const std::string budget = std::to_string(IntAt(old, "/totalTokens"));
  home.Ok({"tools", "audit", "--plugin", plugin(""), "--budget", budget});
  const CliResult grown = home.Cli(
      {"tools", "audit", "--plugin", plugin("api.registerTool(() => (" + Definition("copy") + "))"),
       "--budget", budget, "--baseline", home.Write("old.json", Print(old))});
  EXPECT_EQ(grown.exit_code, 1);
  EXPECT_THAT(grown.out, HasSubstr("copy  +" + budget + "  new"));
  EXPECT_THAT(home.Cli({"tools", "audit", "--plugin", plugin("throw Error('boom')")}).err,
              HasSubstr("boom"));
}

TEST(AuditTest, SplitsSkillsIntoAlwaysOnAndOnDemand) {
  Home home;
  home.Write("skills/a/SKILL.md",
             "---\r\nname: ship\r\ndescription: >\r\n  Ships it\r\n---\r\none two three");
  const Json report = home.OkJson({"tools", "audit", "skills"});
  EXPECT_EQ(IntAt(report, "/skills/0/alwaysOnTokens"), 4);
  EXPECT_EQ(IntAt(report, "/skills/0/onDemandTokens"), 3);
}

TEST(AuditTest, StartsTheServersOfAConfigAndFollowsTheirPages) {
  Home home;
  home.environment["TOOL"] = "second";
  home.Write("server.sh", fmt::format(R"(
      read -r line; echo starting; echo '{{"id":1,"result":{{"protocolVersion":"2025-06-18"}}}}'
      read -r line; read -r line
      echo '{{"method":"notifications/message"}}'
      echo '{{"id":2,"result":{{"tools":[{}],"nextCursor":"more"}}}}'
      read -r line
      case $line in *'"cursor":"more"'*) echo '{{"id":3,"result":{{"tools":[{}]}}}}';; esac
      sleep 600)",
                                      Definition("first"), Definition("'$NAME'")));
  const std::pair<const char*, const char*> kConfigs[] = {
      {"a.json",
       R"({"mcpServers":{"s":{"command":"sh","args":["server.sh"],"env":{"NAME":"${TOOL}"}}}})"},
      {"b.jsonc", R"({"mcp":{"s":{"command":["sh","server.sh"],"environment":{"NAME":"{env:TOOL}"}},
                     /* off */ "t":{"command":["false"],"enabled":false},}})"},
      {"gemini.json", R"({"mcp":{"allowed":["s"]},"tools":{"exclude":[]},
                      "mcpServers":{"s":{"command":"sh","args":["server.sh"],"env":{"NAME":"$TOOL"}}}})"},
      {"vscode.json",
       R"({"mcp":{"servers":{"s":{"command":"sh","args":["${workspaceFolder}/server.sh"],
                      "env":{"NAME":"${UNSET:-second}"}}}}})"},
      {"c.toml",
       "[mcp_servers.s]\ncommand='sh'\nargs=['server.sh']\nenv={NAME='second'}\n"
       "[mcp_servers.t]\ncommand='false'\nenabled=false"},
  };
  for (const auto& [file, text] : kConfigs) {
    EXPECT_EQ(Names(home.OkJson({"tools", "audit", home.Write(file, text)})), "first second ");
  }
  const CliResult failed = home.Cli({"tools", "audit", "a.json", "--mcp", "echo no token >&2"});
  EXPECT_THAT(failed.out, HasSubstr("2 tools"));
  EXPECT_THAT(failed.err, HasSubstr("| no token"));
  EXPECT_THAT(home.Cli({"tools", "audit", "--mcp", "sleep 600", "--timeout", "1"}).err,
              HasSubstr("did not answer in time"));
}

TEST(AuditTest, SpeaksToAStatelessServerOverHttp) {
  http::Routes routes;
  routes.Add("POST", "/mcp", [](const http::Request& request) {
    if (request.Header("authorization") != "Bearer t") return http::TextResponse(401, "");
    if (request.Header("mcp-method") != "tools/list" ||
        request.body.find("_meta") == std::string::npos) {
      return http::JsonResponse(400, R"({"id":1,"error":{"message":"Unsupported version"}})");
    }
    return http::JsonResponse(200, R"({"id":2,"result":{"tools":[)" + Definition("move") + "]}}");
  });
  ASSERT_OK_AND_ASSIGN(const auto listener, http::Listener::Start({}, std::move(routes)));
  const std::string url = "http://" + listener->address().ToString() + "/mcp";
  Home home;
  EXPECT_THAT(home.Cli({"tools", "audit", "--mcp-url", url}).err, HasSubstr("--header"));
  EXPECT_EQ(Names(home.OkJson(
                {"tools", "audit", "--mcp-url", url, "--header", "Authorization: Bearer t"})),
            "move ");
}

// Offers the tools `$1` and `other`.
const std::string kServer = fmt::format(
    R"(read -r l; echo '{{"id":1,"result":{{}}}}'; read -r l; read -r l
       echo '{{"id":2,"result":{{"tools":[{},{}]}}}}')",
    Definition("'$1'"), Definition("other"));

TEST(AuditTest, TakesAPluginAsItsClientWould) {
  Home home;
  home.environment["CLAUDE_PLUGIN_ROOT"] = "/another/plugin";
  home.Write("p/server.sh", "touch \"$CLAUDE_PLUGIN_DATA/state\" || exit\n" + kServer);
  const std::string config = home.Write(
      "p/.mcp.json", R"({"s":{"command":"sh","args":["${CLAUDE_PLUGIN_ROOT}/server.sh","top"]}})");
  EXPECT_EQ(Names(home.OkJson({"tools", "audit", config})), "top other ");

  home.Write(
      "p/.claude-plugin/plugin.json",
      R"({"name":"p","mcpServers":"./config/more.json","userConfig":{"n":{"default":"set"}}})");
  home.Write("p/config/more.json", R"({"mcpServers":{"t":{"command":"sh","excludeTools":["other"],
      "args":["${CLAUDE_PLUGIN_ROOT}/server.sh","${user_config.n}"]}}})");
  home.Write("p/skills/a/SKILL.md", "---\ndescription: Does a.\n---\nBody");
  home.Write("p/commands/b.md",
             "---\ndescription: Does b.\ndisable-model-invocation: true\n---\nBody");
  for (const char* path : {"p", "p/.claude-plugin/plugin.json"}) {
    const Json report = home.OkJson({"tools", "audit", path});
    EXPECT_EQ(Names(report), "set top other ");
    EXPECT_EQ(TextAt(report, "/skills/0/name"), "a");
    EXPECT_EQ(TextAt(report, "/skills/1/name"), "b");
    EXPECT_EQ(IntAt(report, "/skills/1/alwaysOnTokens"), 0);
  }
}

TEST(AuditTest, StartsAServerWhereAndHowItsClientWould) {
  Home home;
  home.Write("w/server.sh", "[ $# = 0 ] && set -- \"$NAME\"\n" + kServer);
  home.Write("w/.env", "NAME=one\n");
  home.Write("w/name.txt", "one\n");
  const std::pair<const char*, std::string> kConfigs[] = {
      {"w/.vscode/mcp.json", R"({"servers":{"s":{"command":"sh","args":["server.sh"],
           "envFile":"${workspaceFolder}/.env","disabledTools":["other"]}}})"},
      {"w/.codex/config.toml",
       "[mcp_servers.s]\ncommand='sh'\nenabled_tools=['one']\n"
       "args=['-c','N=one; sh server.sh ${N}']"},
      {"w/opencode.json",
       R"({"mcp":{"s":{"command":["sh","server.sh","{file:name.txt}"],"excludeTools":["other"]}}})"},
      {"w/gemini-extension.json",
       R"j({"mcp":{"excluded":["t"]},"mcpServers":{"t":{"command":"false"},
           "s":{"command":"sh","args":["${extensionPath}${/}server.sh","one"],"includeTools":["one(x)"]}}})j"},
      {".claude.json",
       R"({"projects":{")" + home.Path("w") + R"(":{"disabledMcpServers":["t"],"mcpServers":{
           "t":{"command":"false"},"s":{"command":"sh","args":["server.sh","one"],"excludeTools":["other"]}}}}})"},
  };
  for (const auto& [file, text] : kConfigs) {
    EXPECT_EQ(Names(home.OkJson({"tools", "audit", home.Write(file, text)})), "one ") << file;
  }
  home.Write("needy.json", R"({"mcpServers":{"s":{"command":"false","env":{"K":"${API_KEY}"}}}})");
  EXPECT_THAT(home.Cli({"tools", "audit", "needy.json"}).err, HasSubstr("lacks ${API_KEY}"));
  home.Write("settings.json", R"({"statusLine":{"type":"command","command":"true"}})");
  EXPECT_THAT(home.Cli({"tools", "audit", "settings.json"}).err, HasSubstr("holds no tools"));
}

TEST(AuditTest, AServerWithOnlyPromptsHasNoTools) {
  Home home;
  for (const char* server : {
           R"(read -r l; echo '{"id":1,"result":{"capabilities":{"prompts":{}}}}'; sleep 600)",
           R"(read -r l; echo '{"id":1,"result":{}}'; echo '{"id":2,"error":{"code":-32601}}')",
       }) {
    EXPECT_THAT(home.Ok({"tools", "audit", "--mcp", server, "--budget", "10"}),
                HasSubstr("0 tools"));
  }
}

http::Response Redirect(const std::string& location) {
  http::Response response = http::TextResponse(307, "");
  response.headers.emplace_back("Location", location);
  return response;
}

TEST(AuditTest, FollowsARedirectWithinOneOrigin) {
  std::atomic<int> strays = 0;
  http::Routes other_routes;
  other_routes.Add("POST", "/mcp", [&](const http::Request&) {
    return http::TextResponse(200, std::to_string(++strays));
  });
  ASSERT_OK_AND_ASSIGN(const auto other, http::Listener::Start({}, std::move(other_routes)));
  const std::string elsewhere = "http://" + other->address().ToString() + "/mcp";
  http::Routes routes;
  routes.Add("POST", "/mcp", [](const http::Request&) { return Redirect("v2/mcp"); });
  routes.Add("POST", "/loop", [](const http::Request&) { return Redirect("/loop"); });
  routes.Add("POST", "/away", [&](const http::Request&) { return Redirect(elsewhere); });
  routes.Add("POST", "/v2/mcp", [](const http::Request& request) {
    if (request.Header("x-key") != "k") return http::TextResponse(401, "");
    if (request.Header("mcp-method") != "tools/list")
      return http::JsonResponse(200, R"({"id":1,"result":{}})");
    return http::JsonResponse(200, R"({"id":2,"result":{"tools":[)" + Definition("move") + "]}}");
  });
  ASSERT_OK_AND_ASSIGN(const auto listener, http::Listener::Start({}, std::move(routes)));
  const std::string url = "http://" + listener->address().ToString();
  Home home;
  home.Write("headers.json", "{\n\"X-Key\": \"k\"\n}\n");
  home.Write("c.json", R"({"s":{"type":"http","headersHelper":"cat headers.json","url":")" + url +
                           R"(/mcp"}})");
  EXPECT_EQ(Names(home.OkJson({"tools", "audit", "c.json"})), "move ");
  EXPECT_THAT(home.Cli({"tools", "audit", "--mcp-url", url + "/loop"}).err,
              HasSubstr("redirects more than"));
  EXPECT_THAT(home.Cli({"tools", "audit", "--mcp-url", url + "/away"}).err, HasSubstr(elsewhere));
  EXPECT_EQ(strays, 0);
}

TEST(AuditTest, AsksTheProviderForItsOwnCount) {
  Home home;
  StandIn stand_in;
  home.environment["ANTHROPIC_BASE_URL"] = stand_in.server->url();
  home.environment["ANTHROPIC_API_KEY"] = "dummy";
  const Json report = home.OkJson({"tools", "audit", home.Write("t.json", Definition("move")),
                                   "--count-with", "claude-opus-5"});
  EXPECT_GT(IntAt(report, "/sources/0/modelTokens"), 50);
  EXPECT_TRUE(stand_in.provider.Last().receipt.question.counts_tokens);
  EXPECT_TRUE(stand_in.provider.Last().receipt.question.Offers("move"));
}

TEST(ClientSettingsTest, SaysTheListInEachClientsWordsAndNeverDeniesAKeptTool) {
  const auto list = FromText<v1::ToolList>(
      "remove: ['Workflow', 'Spared', 'mcp__a__*', 'mcp__b__*', 'mcp__c__x'] "
      "keep: ['Spared', 'mcp__b__kept']");
  const auto text = [&](const char* client, const std::vector<std::string>& seen) {
    const std::string settings = cli::SettingsFor(client, list, seen).text;
    return standin::Parse(settings).ok() ? Print(*standin::Parse(settings)) : settings;
  };
  EXPECT_EQ(text("claude-code", {"mcp__b__kept", "mcp__b__y"}),
            R"({"permissions":{"deny":["Workflow","mcp__a__*","mcp__b__y","mcp__c__x"]}})");
  EXPECT_EQ(text("opencode", {"b_kept", "b_y"}),
            R"({"tools":{"Workflow":false,"a_*":false,"b_y":false,"c_x":false}})");
  EXPECT_EQ(text("gemini-cli", {"mcp_a_z", "mcp_b_kept"}),
            R"({"tools":{"exclude":["Workflow","mcp_a_*","mcp_c_x"]}})");
  EXPECT_EQ(text("codex", {}),
            "[mcp_servers.a]\nenabled = false\n\n[mcp_servers.c]\ndisabled_tools = [\"x\"]\n");
}

}  // namespace
}  // namespace secateur::testing
