// What people and models write, and their keys, leave no trace on a host or a server.
#include <filesystem>

#include "tests/harness/harness.h"
#include "tests/support/status.h"

namespace secateur::testing {
namespace {

using standin::Conversation;

constexpr const char* kMarker = "Zq7marker";
// Tool names are meant to be kept and reported, so finding one proves that the search can succeed.
constexpr const char* kTool = "Zq7tool";

std::string Marked(std::string_view place) { return fmt::format("{}{}", kMarker, place); }

void Talk(const AgentProcess& agent, standin::Api api, bool stream) {
  Conversation talk({.api = api,
                     .tools = standin::SampleTools({"Read", kTool}),
                     .stream = stream,
                     .system = Marked("System"),
                     .prompt = Marked("Prompt")});
  for (const char* header : {"x-api-key", "x-goog-api-key", "api-key", "cookie"}) {
    talk.SetHeader(header, Marked("Key"));
  }
  talk.SetHeader("authorization", "Bearer " + Marked("Key"));
  talk.SetToolResult(Marked("Result"));
  const auto to = [&](std::string_view upstream, size_t cut = 0) -> standin::Transport {
    return [&agent, upstream, cut](standin::Request request) {
      request.target += request.target.find('?') == std::string::npos ? "?key=" : "&key=";
      request.target += Marked("Query");
      request.body.resize(request.body.size() - cut);
      return agent.To(upstream)(request);
    };
  };
  const std::string_view upstream = UpstreamOf(api);
  const standin::Answer answer{
      .text = Marked("Answer"),
      .calls = {{"Read", fmt::format(R"({{"query":"{}"}})", Marked("Argument"))}}};
  for (int turn = 0; turn < 2; ++turn) EXPECT_EQ(talk.Turn(to(upstream), answer).status, 200);

  // Failures are where programs quote their input.
  EXPECT_EQ(talk.Turn(to(upstream), {.text = Marked("Error"), .status = 400}).status, 400);
  EXPECT_EQ(talk.Turn(to(upstream, 1), answer).status, 400);
  EXPECT_EQ(talk.Turn(to("away"), answer).status, 502);
  EXPECT_EQ(talk.Turn(to("unknown"), answer).status, 404);
}

TEST(SecrecyTest, NoMarkerReachesALogADatabaseAMetricOrAMessage) {
  Home home;
  StandIn stand_in;
  ServerProcess server(home);
  home.Ok({"lists", "set", "default", "--remove", kTool, "--cache", "breakpoints,keep-warm"});
  const Port away;
  Arguments flags = server.JoinFlags();
  flags.insert(flags.end(), {"--upstream", "away=" + away.url(), "--config",
                             home.Write("host.yaml", "keep_warm: {daily_limit: 1}")});
  // gRPC then logs every byte that it encrypts.
  home.environment.insert({{"GRPC_VERBOSITY", "debug"}, {"GRPC_TRACE", "secure_endpoint"}});
  AgentProcess agent(home, stand_in, flags);
  std::erase_if(home.environment, [](const auto& each) { return each.first.starts_with("GRPC"); });
  agent.AwaitList("default", 1);
  for (const standin::Api api : standin::kEveryApi) {
    for (const bool stream : {false, true}) Talk(agent, api, stream);
  }
  // This one's last request stays in memory, key and all, to be sent again as a ping.
  Conversation waiting({.tools = standin::SampleTools({"Read"}, 20'000), .prompt = Marked("Held")});
  waiting.SetHeader("x-api-key", Marked("HeldKey"));
  for (int turn = 0; turn < 2; ++turn)
    EXPECT_EQ(waiting.Turn(agent.To("anthropic"), {}).status, 200);

  std::map<std::string, std::string> traces;
  for (const char* target : {"/metrics", "/v1/pipeline", "/v1/events", "/v1/sessions", "/v1/state",
                             "/v1/manifests", "/v1/usage?group=model"}) {
    const standin::Response response =
        standin::OverHttp(agent.api_port.url())({target, "", {}, "GET"});
    EXPECT_EQ(response.status, 200) << target;
    traces[target] = response.Body();
  }
  EXPECT_EQ(agent.Stop(), 0);
  const std::string token = home.Ok({"tokens", "create", "--role", "viewer", "--name", "metrics"});
  const standin::Response metrics = standin::OverHttp(server.http_port.url())(
      {"/metrics", "", {{"authorization", "Bearer " + token.substr(0, token.find('\n'))}}, "GET"});
  EXPECT_EQ(metrics.status, 200);
  traces["server metrics"] = metrics.Body();
  EXPECT_EQ(server.Stop(), 0);
  traces["agent log"] = agent.process().Out() + agent.process().Err();
  traces["server log"] = server.process().Out() + server.process().Err();
  for (const auto& file : std::filesystem::recursive_directory_iterator(home.path())) {
    if (file.is_regular_file()) traces[file.path().filename()] += Contents(file.path());
  }

  for (const auto& [place, text] : traces)
    EXPECT_EQ(text.find(kMarker), std::string::npos) << place;
  for (const char* place : {"/v1/pipeline", "agent.db", "pins.db", "server.db"}) {
    EXPECT_NE(traces[place].find(kTool), std::string::npos) << place;
  }
  EXPECT_NE(traces["/v1/pipeline"].find("held for pings"), std::string::npos);
  if (traces["agent log"].find("absl::InitializeLog") != std::string::npos) {
    GTEST_SKIP() << "all but gRPC's trace was checked: current gRPC leaves the reports out of it";
  }
  EXPECT_NE(traces["agent log"].find(kTool), std::string::npos);
  EXPECT_NE(traces["agent log"].find("claude-opus"), std::string::npos) << "no report was traced";
}

}  // namespace
}  // namespace secateur::testing
