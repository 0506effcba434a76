#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "tests/bench/savings/parts.h"
#include "tests/bench/savings/player.h"

namespace secateur::bench {
namespace {

constexpr const char* kSchemas = R"( compact { schemas: "*" })";
constexpr const char* kBreakpoints = R"( cache: "breakpoints")";
constexpr const char* kKeepWarm = R"( cache: "keep-warm")";

struct Workload {
  std::string name;
  Client client;
  Month month;
  // The levers to play alone too. The others find nothing to do.
  std::vector<std::pair<std::string, std::string>> alone;
};

std::string Deferring(const Client& client) {
  std::string list;
  for (const std::string& tool : client.rare_tools) list += fmt::format(R"( defer: "{}")", tool);
  return list;
}

// The best that 0.1.0 can do: it is told beforehand which tools the month will never call.
std::string Removing(const Workload& workload) {
  const std::set<std::string> called = RareToolsCalled(workload.client, workload.month);
  std::string list = R"(compact { enums: "*" patterns: "*" })";
  for (const std::string& tool : workload.client.rare_tools) {
    if (!called.contains(tool)) list += fmt::format(R"( remove: "{}")", tool);
  }
  return list;
}

void PrintRows(const Workload& workload) {
  const int64_t direct = Run({workload.client, workload.month}).bill_micros;
  const auto row = [&](const std::string& levers, const std::string& list) {
    const Played played = Run({workload.client, workload.month, list});
    const int64_t saved = direct - played.bill_micros;
    const int64_t unproven = played.booked.projected_net_micros();
    fmt::print(
        "| {} | {} | {:.1f}% | {:+.1f}%{} | {} |\n", workload.name, levers, Percent(saved, direct),
        Percent(played.booked.net_micros() + unproven - saved, saved),
        unproven == 0 ? ""
                      : fmt::format(", {:.0f}% of it only projected", Percent(unproven, saved)),
        played.booked.loads());
  };
  row("all", Deferring(workload.client) + kSchemas + kBreakpoints + kKeepWarm);
  row("0.1.0's", Removing(workload));
  for (const auto& [lever, list] : workload.alone) row(lever, list);
}

}  // namespace

void Table(const Scale& scale) {
  const Client standard = Client::ClaudeCode("claude-code-default/01");
  const Client eager = Client::ClaudeCode("claude-code-mcp-nosearch/01");
  const Client program = Client::SdkProgram();
  const Month sessions = Sessions(scale.seed, scale.sessions);
  const Workload workloads[] = {
      {"Claude Code, default", standard, sessions, {{"defer", Deferring(standard)}}},
      {"MCP tools sent eagerly", eager, sessions, {}},
      {"The same in 20-step jobs",
       eager,
       Jobs(scale.seed, scale.sessions, 20),
       {{"defer", Deferring(eager)}, {"compact", kSchemas}}},
      {"SDK program, 40 requests",
       program,
       Jobs(scale.seed, scale.sessions / 3 + 1, 40),
       {{"breakpoints", kBreakpoints}}},
  };
  fmt::print(
      "| Workload | Levers | Bill saved | Error of the reported net | Loads "
      "|\n|---|---|---|---|---|\n");
  for (const Workload& workload : workloads) PrintRows(workload);
}

}  // namespace secateur::bench
