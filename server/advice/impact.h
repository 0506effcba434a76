#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "common/rules/judge.h"
#include "common/rules/list_patch.h"
#include "secateur/v1/ledger.pb.h"

// What a change to the fleet's lists does to a tool on a host. It takes the tool when the judge's
// answer, over all of the host's lists, is worse after it than before. The guard and the gates both
// ask here.
namespace secateur::tools {

using rules::Change;
using Lists = std::vector<const v1::ToolList*>;

// A tool as an agent has reported it.
struct ReportedTool {
  static ReportedTool Of(const v1::ToolRow& row);
  static ReportedTool Of(const v1::ToolCalls& calls);

  // Empty if the agent did not say.
  std::string client;
  std::string name;
  // Unset if it did not say, as 0.1.0 did not.
  std::optional<std::string> space;

  auto operator<=>(const ReportedTool&) const = default;
};

// Each tool that the report may stand for: one, if the agent gave its namespace.
std::vector<rules::ToolId> ReadingsOf(const ReportedTool& tool);

// The hosts that a valid list is for.
Selector HostsOf(const v1::ToolList& list);

// Judges for one set of lists, which it borrows. Hosts that have the same lists share them.
class HostJudges {
 public:
  explicit HostJudges(Lists lists);

  // Stands for the lists that a host has. A null host has them all.
  size_t GroupOf(const Labels* host);

  // With no path, every list counts as being for the request.
  const rules::Judge& For(size_t group, const std::string& client,
                          const std::optional<std::string>& path);

  // Requests' paths are not reported. These stand for all that the lists can tell apart.
  const std::vector<std::string>& paths() const { return paths_; }

 private:
  Lists lists_;
  std::vector<Selector> selectors_;
  std::vector<std::string> paths_;
  std::map<Lists, size_t> numbers_;
  std::vector<const Lists*> groups_;
  std::map<std::tuple<size_t, std::string, std::optional<std::string>>, rules::Judge> judges_;
};

// The lists that a change meets.
struct FleetLists {
  std::vector<v1::ToolList> in_force;
  // What running rollouts are bringing in.
  std::vector<v1::ToolList> staged;
};

// Of some changes that are made together. It borrows all that it is given, and errs towards "takes"
// wherever a report leaves something open. Not thread-safe.
class Impact {
 public:
  Impact(const FleetLists& fleet, std::span<const Change> changes);
  Impact(const Impact&) = delete;
  Impact& operator=(const Impact&) = delete;

  // A quick test that holds if the changes could bring the tool to `action` on any host.
  bool MayTake(rules::Action action, const ReportedTool& tool);

  // If they do so on this host, which may get other labels at the same time: the list to blame.
  std::optional<std::string> Takes(rules::Action action, const ReportedTool& tool,
                                   const Labels& before, const Labels& after);

 private:
  struct Comparison {
    Comparison(Lists before, Lists after) : before(std::move(before)), after(std::move(after)) {}

    HostJudges before;
    HostJudges after;
    // By action, the host's two groups, and tool.
    std::map<std::tuple<rules::Action, size_t, size_t, ReportedTool>, std::optional<std::string>>
        answers;
  };

  std::vector<rules::ToolId> Candidates(const ReportedTool& tool) const;
  const std::optional<std::string>& Compare(Comparison& lists, rules::Action action,
                                            const ReportedTool& tool, const Labels* before,
                                            const Labels* after) const;

  std::map<std::string, Change> changes_;
  // Removes every tool, which shows what a `keep` was holding back.
  v1::ToolList everything_;
  // Each changed list alone.
  std::vector<Comparison> alone_;
  // Among the lists in force, and among those that running rollouts will leave.
  std::vector<Comparison> together_;
};

}  // namespace secateur::tools
