#include "server/ledger/names_in_use.h"

#include <map>
#include <set>

#include "common/base/status.h"
#include "server/ledger/keys.h"
#include "server/ledger/pages.h"
#include "server/store/hosts.h"

namespace secateur::server {
namespace {

// By their ids.
absl::StatusOr<std::map<int64_t, Labels>> LabelSetsOf(sql::Connection& db,
                                                      const Selector& selector) {
  std::map<int64_t, Labels> sets;
  if (selector.Mentions(kNameLabel)) {
    ASSIGN_OR_RETURN(const std::vector<Host> hosts, HostsSeenSince(db, absl::UnixEpoch()));
    for (const Host& host : hosts) {
      if (selector.Matches(host.labels)) sets.try_emplace(host.label_set, host.labels);
    }
    return sets;
  }
  RETURN_IF_ERROR(db.Query("SELECT id, labels FROM label_sets", {}, [&](const sql::Row& row) {
    Labels labels = ReadFormattedLabels(row.View(1));
    if (selector.Matches(labels)) sets[row.Int(0)] = std::move(labels);
  }));
  return sets;
}

}  // namespace

absl::StatusOr<NamesInUse> NamesInUseBy(sql::Connection& db, const Selector& selector) {
  ASSIGN_OR_RETURN(const auto sets, LabelSetsOf(db, selector));
  std::set<std::string> keys = {std::string(kNameLabel)};
  for (const auto& [id, labels] : sets) {
    for (const auto& [key, value] : labels) keys.insert(key);
  }
  NamesInUse names{.label_keys = {keys.begin(), keys.end()}};
  ASSIGN_OR_RETURN(const auto callers, CallerScopes(db));
  for (const auto& [name, scope] : callers) {
    bool is_used = false;
    RETURN_IF_ERROR(VisitCells(
        db, scope, {ledger::Grain::kDay, 0, INT64_MAX}, /*by_key=*/false,
        [&](int64_t) { return !is_used; },
        [&](int64_t, int64_t, const Cell& cell) {
          is_used = is_used || sets.contains(cell.label_set);
        }));
    if (is_used) names.caller_names.push_back(name);
  }
  return names;
}

}  // namespace secateur::server
