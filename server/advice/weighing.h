#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "secateur/v1/tools.pb.h"
#include "server/advice/coverage.h"

// What should become of one tool. Carrying a tool costs a little on every request; deferring it
// costs a line in the catalogue, and a load in each conversation that calls it. So a tool is
// deferred where carrying is dearer, and removed only where nobody calls it and nothing could load
// it.
namespace secateur::tools {

// Within 0 and 1; 0 if there is no whole.
double Ratio(int64_t part, int64_t whole);

// What deferring a tool spares and what it adds, over the evidence's days, flat fees included.
struct Balance {
  double carrying_micros = 0;
  double load_micros = 0;
};

Balance BalanceOf(const Coverage& tool, const ToolUse& use);

// What gates have refused. It borrows the rollouts.
class Refusals {
 public:
  // `called` are the tools that any host has called.
  Refusals(const std::vector<v1::Rollout>& rolled_back, const std::set<std::string>& called);

  // The rollout that was rolled back for bringing the tool to `action`, if any.
  std::optional<int64_t> Of(rules::Action action, const Coverage& tool);
  // The same for one that added anything to a field, or that entry, for one of these clients.
  std::optional<int64_t> Of(std::string_view field, const std::set<std::string>& clients,
                            std::string_view entry = "") const;

 private:
  struct Refused {
    const v1::Rollout* rollout;
    HostJudges before;
    HostJudges after;
    // It removed a called tool, which explains the failure and clears the others.
    bool by_calls = false;
  };

  static bool Brings(Refused& refused, rules::Action action, const std::string& client,
                     const rules::ToolId& tool);

  std::vector<Refused> refused_;
};

// All that is known beyond the tool itself.
struct Circumstances {
  const Question& question;
  // On any host, by any client.
  const std::set<std::string>& called;
  // As from catalog::Implied.
  const std::map<std::string, std::string>& implied;
  Refusals& refusals;
  int64_t days = 1;
};

struct Weighing {
  v1::ToolVerdict verdict = v1::TOOL_VERDICT_UNSPECIFIED;
  std::string reason;
  // Over the evidence's days.
  int64_t saving_micros = 0;
  int64_t equivalent_saving_micros = 0;
  // Only its calls stand against removing it, so hosts that make none might do without it.
  bool removable_elsewhere = false;
};

Weighing Weigh(const std::string& name, const Coverage& tool, const Circumstances& known);

// "offered in 50 conversations on 5 hosts", and "called 3 times on 1 host".
std::string DescribeOffers(const UseByGroup& by_group);
std::string DescribeCalls(const UseByGroup& by_group);
// Its calls, or that it has had none.
std::string DescribeUse(const Coverage& tool);

}  // namespace secateur::tools
