#include <absl/time/clock.h>
#include <fmt/format.h>

#include "tests/bench/fleet/stage.h"

namespace secateur::bench {
namespace {

constexpr int kDays = 30;
constexpr int kHostsAList = 100;

void Time(const std::string& what, const std::function<void()>& work) {
  const absl::Time start = absl::Now();
  work();
  fmt::print("  {:7.0f} ms  {}\n", SecondsSince(start) * 1000, what);
}

void TimeCommand(const Stage& stage, const std::string& line) {
  testing::Arguments words;
  for (size_t from = 0, to = 0; to != std::string::npos; from = to + 1) {
    to = line.find(' ', from);
    words.push_back(line.substr(from, to - from));
  }
  Time(line, [&] { stage.home.Ok(words); });
}

void TimeRoute(const Stage& stage, const std::string& method, const std::string& target) {
  Time(method + " " + target, [&] {
    const standin::Response response = standin::OverHttp(stage.server->http_port.url() + target)(
        {.headers = {{"Authorization", "Bearer " + stage.admin->endpoint().token}},
         .method = method});
    if (response.status != 200) throw std::runtime_error(target + ": " + response.Body());
  });
}

void WriteFiles(const Stage& stage, int hosts) {
  std::string teams = "host,site\n";
  for (int i = 0; i < hosts; ++i) teams += fmt::format("host{},s{}\n", i, i % 4);
  stage.home.Write("teams.csv", teams);
  std::string fleet = "lists:\n";
  for (int i = 0; i < hosts / kHostsAList; ++i) {
    fleet += fmt::format("  - {{name: l{0}, hosts: team=t{1}, remove: [Unused{0}]}}\n", i, i % 40);
  }
  stage.home.Write("fleet.yaml", fleet);
}

}  // namespace

void MeasureCommands(sql::Engine engine, int hosts) {
  fmt::print("Commands: {} connected hosts, {} lists, {} days of evidence\n", hosts,
             hosts / kHostsAList, kDays);
  Stage stage(engine);
  const std::unique_ptr<Crowd> crowd = stage.Enrol(hosts);
  crowd->Connect();
  const int64_t now = Now();
  crowd->Feed(
      {[now](int host, int64_t i) { return BusyMinute(host, now - i * 86400, true); }, kDays, 5});
  Drain(*crowd);
  WriteFiles(stage, hosts);
  for (const char* line : {
           "--version",
           "apply -f fleet.yaml",
           "diff -f fleet.yaml",
           "export",
           "lists",
           "lists set laptops --remove Workflow",
           "lists history laptops",
           "agents",
           "agents show host7",
           "agents label --from teams.csv",
           "usage --window 30d --group label:team",
           "usage --window 30d --group host --csv",
           "tools",
           "tools recommend",
           "rollout start laptops --also-remove Other --steps 5%:1h,100%",
           "rollout status",
           "halt",
           "halt --undo",
           "tokens create",
           "audit-log",
           "server backup --data server backup.db",
       }) {
    TimeCommand(stage, line);
  }
  TimeRoute(stage, "GET", "/metrics");
  TimeRoute(stage, "GET", "/v1/usage?window=30d");
  for (const char* rpc : {"SummarizeHosts", "ListHosts", "ListPrices"}) {
    TimeRoute(stage, "POST", fmt::format("/v1/rpc/{}", rpc));
  }
}

}  // namespace secateur::bench
