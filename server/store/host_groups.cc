#include "server/store/host_groups.h"

#include <string>
#include <utility>

#include <absl/container/flat_hash_map.h>

#include "common/base/status.h"

namespace secateur::server {

absl::StatusOr<std::vector<HostGroup>> GroupHosts(sql::Connection& db, absl::Time since,
                                                  std::span<const Selector> selectors) {
  std::vector<const Selector*> by_name;
  for (const Selector& selector : selectors) {
    if (selector.Mentions(kNameLabel)) by_name.push_back(&selector);
  }
  absl::flat_hash_map<int64_t, std::string> label_sets;
  RETURN_IF_ERROR(db.Query("SELECT id, labels FROM label_sets", {},
                           [&](const sql::Row& row) { label_sets[row.Int(0)] = row.Text(1); }));
  const auto labels_of = [&](const sql::Row& row) {
    Labels labels = ReadFormattedLabels(label_sets[row.Int(1)]);
    labels[std::string(kNameLabel)] = row.Text(2);
    return labels;
  };

  std::vector<HostGroup> groups;
  // By label set, and by which of `by_name` match.
  absl::flat_hash_map<std::pair<int64_t, std::string>, size_t> places;
  const auto add = [&](const sql::Row& row) {
    std::string matches;
    if (!by_name.empty()) {
      const Labels labels = labels_of(row);
      for (const Selector* selector : by_name) matches += selector->Matches(labels) ? '1' : '0';
    }
    const auto [place, added] = places.try_emplace({row.Int(1), std::move(matches)}, groups.size());
    if (added) groups.push_back({.labels = labels_of(row)});
    groups[place->second].hosts.push_back(row.Int(0));
  };
  RETURN_IF_ERROR(db.Query("SELECT number, label_set, name FROM hosts WHERE last_seen >= ?",
                           {absl::ToUnixSeconds(since)}, add));
  return groups;
}

}  // namespace secateur::server
