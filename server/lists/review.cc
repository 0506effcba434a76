#include "server/lists/review.h"

#include <algorithm>
#include <set>

#include "common/base/status.h"
#include "common/rules/audience.h"
#include "common/rules/list_patch.h"
#include "server/ledger/evidence.h"

namespace secateur::server {
namespace {

constexpr int kHostsNamed = 10;

}  // namespace

Reviewer::Reviewer(Call& call, std::span<const Host> hosts) : call_(call), hosts_(hosts) {
  for (const Host& host : hosts) {
    for (const auto& [key, value] : host.labels) vocabulary_.label_values[key].insert(value);
  }
}

v1::ListChange Reviewer::Describe(rules::Change change) const {
  v1::ListChange described;
  if (!change.before.name().empty()) *described.mutable_before() = change.before;
  if (!change.after.name().empty()) *described.mutable_after() = change.after;
  for (std::string& line : rules::DifferenceLines(change.before, change.after)) {
    described.add_lines(std::move(line));
  }
  std::vector<Selector> selectors;
  for (const v1::ToolList* list : {&change.before, &change.after}) {
    if (list->name().empty()) continue;
    selectors.push_back(Selector::Parse(rules::HostTerms(list->hosts())).value_or(Selector()));
  }
  for (const Host& host : hosts_) {
    const auto matches = [&](const Selector& selector) { return selector.Matches(host.labels); };
    if (std::ranges::none_of(selectors, matches)) continue;
    described.set_host_count(described.host_count() + 1);
    if (described.hosts_size() < kHostsNamed) described.add_hosts(host.name);
  }
  return described;
}

absl::Status Reviewer::AddWarnings(rules::Change change, v1::Review& review) {
  if (!knows_tools_ && tools::NamesNewTools(change)) {
    std::set<tools::ReportedTool> offered;
    RETURN_IF_ERROR(VisitLatestToolRows(
        call_.db, [&](const v1::ToolRow& row) { offered.insert(tools::ReportedTool::Of(row)); }));
    for (const tools::ReportedTool& tool : offered) {
      for (rules::ToolId& id : tools::ReadingsOf(tool)) vocabulary_.tools.push_back(std::move(id));
    }
    knows_tools_ = true;
  }
  for (std::string& slip : tools::FindSlips(change, vocabulary_)) {
    review.add_warnings(std::move(slip));
  }
  return absl::OkStatus();
}

}  // namespace secateur::server
