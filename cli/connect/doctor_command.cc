#include <algorithm>

#include <boost/json/serialize.hpp>

#include "cli/connect/doctor.h"
#include "cli/connect/trust.h"
#include "cli/context/local_api.h"
#include "common/base/text.h"

namespace secateur::cli {
namespace {

using connect::Finding;

constexpr const char* kLevels[] = {"ok", "note", "problem"};

std::vector<Finding> Examine(const LocalApi& api) {
  const absl::StatusOr<v1::AgentState> state = api.Call<v1::AgentState>("/v1/state");
  if (!state.ok()) {
    return {{Finding::kProblem, "no_agent", std::string(Message(state.status())),
             "Until it runs, a connected client fails; `secateur connect CLIENT --undo` makes it "
             "go direct again."}};
  }
  std::vector<Finding> findings = connect::ExamineAgent(*state);
  if (const auto events = api.Call<v1::Events>("/v1/events?limit=200"); events.ok()) {
    std::ranges::move(connect::ExamineRequests(*events), std::back_inserter(findings));
    std::ranges::move(connect::ExamineDeferral(*events), std::back_inserter(findings));
  }
  const connect::Place place = connect::Place::Here();
  const connect::AsOwnerOf owner(place.Home());
  if (const absl::Status trusted = connect::TrustedState(api).status(); !trusted.ok()) {
    findings.push_back({Finding::kProblem, "foreign_agent", std::string(Message(trusted)),
                        "Start your own on other ports, and set SECATEUR_API."});
  }
  std::ranges::move(connect::ExamineClients(*state, api.Fetch("/v1/ca.pem").value_or(""), place),
                    std::back_inserter(findings));
  return findings;
}

void PrintJson(const std::vector<Finding>& findings, bool healthy) {
  boost::json::array array;
  for (const Finding& finding : findings) {
    array.push_back(boost::json::object{{"level", kLevels[finding.level]},
                                        {"code", finding.code},
                                        {"text", finding.text},
                                        {"remedy", finding.remedy}});
  }
  const boost::json::object report{{"healthy", healthy}, {"findings", std::move(array)}};
  fmt::print("{}\n", boost::json::serialize(report));
}

void PrintText(const std::vector<Finding>& findings) {
  for (const Finding& finding : findings) {
    fmt::print("{:<9}{}\n", kLevels[finding.level], Printable(finding.text));
    if (!finding.remedy.empty()) fmt::print("{:<9}{}\n", "", Printable(finding.remedy));
  }
}

void Define(Command command) {
  bool& json = command.State<bool>();
  command.Flag("--json", json, "Print JSON");
  const LocalApi& api = LocalApi::Of(command);
  command.OnRun([command, &json, &api] {
    const std::vector<Finding> findings = Examine(api);
    const bool healthy = std::ranges::count(findings, Finding::kProblem, &Finding::level) == 0;
    json ? PrintJson(findings, healthy) : PrintText(findings);
    command.SetExitCode(healthy ? 0 : 1);
    return absl::OkStatus();
  });
}

const Registration kDoctor("doctor",
                           "Check this host's setup, and say how to fix what is wrong\n"
                           "Checks the agent, its server, its lists and each installed client. The "
                           "exit code is 1 if there is a problem.",
                           Define);

}  // namespace
}  // namespace secateur::cli
