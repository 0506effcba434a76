#pragma once

#include <csignal>
#include <memory>
#include <string>
#include <string_view>

#include "demo/standin/client.h"
#include "demo/standin/json.h"
#include "demo/standin/server.h"
#include "tests/harness/process.h"

// The real binary, run as its users run it:
//
//   Home home;
//   StandIn stand_in;
//   UpProcess up(home, stand_in);
//   home.Ok({"lists", "set", "default", "--remove", "Workflow"});
//   standin::Conversation talk({.tools = standin::SampleTools({"Read", "Workflow"})});
//   talk.Turn(up.To("anthropic"), {.calls = {{"Read"}}});
//   stand_in.provider.Last().receipt.question.tools;
//
// A test that uses it needs add_dependencies(ITS_TARGET cli).
namespace secateur::testing {

using standin::Json;

// The value at a JSON pointer, such as "/totals/costMicros".
int64_t IntAt(const Json& value, std::string_view pointer);
std::string TextAt(const Json& value, std::string_view pointer);

// The JSON of a 200.
Json GetJson(const std::string& url, const standin::Headers& headers = {});

// A request of tests/data/traffic, such as "claude-code-default/01", without Host and length.
standin::Request Replayed(std::string_view name);

struct CliResult {
  int exit_code = 0;
  std::string out;
  std::string err;
};

// A user with an empty home folder, which is also the working folder.
class Home : public TempFolder {
 public:
  Home();

  // Each runs `program`.
  std::unique_ptr<Process> Spawn(const Arguments& arguments, const std::string& input = "") const;
  CliResult Cli(const Arguments& arguments, const std::string& input = "") const;
  // The standard output of a command that must succeed; the same, with --json.
  std::string Ok(const Arguments& arguments) const;
  Json OkJson(Arguments arguments) const;

  // Starts as HOME, PATH and TZ=UTC.
  Environment environment;
  std::string program = BuildPath("secateur");
};

// The stand-in provider, listening in the test's own process.
struct StandIn {
  explicit StandIn(standin::Options options = {});
  // `--upstream` flags that send every built-in upstream to it.
  Arguments UpstreamFlags() const;

  standin::Provider provider;
  std::unique_ptr<standin::Server> server;
};

// A command that serves until it is stopped. What it wrote is shown if the test fails.
class Service {
 public:
  Service(const Service&) = delete;
  Service& operator=(const Service&) = delete;
  ~Service();

  // Returns the exit code.
  int Stop(int signal = SIGTERM);
  // On the same ports and data. Returns once it is healthy.
  void Start();
  Process& process() { return *process_; }

  // For the next Start.
  Arguments arguments;

 protected:
  explicit Service(const Home& home) : home_(home) {}
  // Adds `flags` to the arguments, and starts.
  void Launch(const Port& health, const Arguments& flags);

  const Home& home_;

 private:
  std::string health_url_;
  std::unique_ptr<Process> process_;
};

// What `agent` and `up` have in common.
class ProxyService : public Service {
 public:
  // Such as http://127.0.0.1:N/anthropic, and a transport to it.
  std::string BaseUrl(std::string_view upstream) const;
  standin::Transport To(std::string_view upstream) const;
  // A GET on the local API.
  Json Api(std::string_view target) const;
  // Returns once that revision of the fleet's list is in force here.
  void AwaitList(std::string_view name, int64_t revision) const;

  const Port proxy_port;
  const Port api_port;

 protected:
  // Also points the home's commands at this agent, through SECATEUR_API.
  ProxyService(Home& home, const StandIn& stand_in, const char* command);
};

// `secateur agent`, with its data in the home's folder `name`. `flags` may have --config or --join.
class AgentProcess : public ProxyService {
 public:
  AgentProcess(Home& home, const StandIn& stand_in, const Arguments& flags = {},
               const std::string& name = "agent");
};

// `secateur up` on the default data folder, so that the home's commands find its server.
class UpProcess : public ProxyService {
 public:
  UpProcess(Home& home, const StandIn& stand_in, const Arguments& flags = {});

  const Port grpc_port;
  const Port http_port;
};

// `secateur server`, with its data in the home's folder "server". Sets SECATEUR_CONTEXT there.
class ServerProcess : public Service {
 public:
  explicit ServerProcess(Home& home, const Arguments& flags = {});
  // `--join` and `--token`, with a token that `tokens create` makes from `token_flags`.
  Arguments JoinFlags(const Arguments& token_flags = {}) const;

  const Port grpc_port;
  const Port http_port;
};

// A host's file with this `config:`, such as "{remove: [Workflow]}".
std::string HostFileWith(std::string_view config);

}  // namespace secateur::testing
