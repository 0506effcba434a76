#include "server/admin/list_edit.h"

#include <algorithm>

#include "common/rules/list_patch.h"

namespace secateur::server {
namespace {

constexpr int kHostsNamed = 10;

}  // namespace

v1::ListChange DescribeChange(const std::optional<v1::ListRevision>& before,
                              const v1::ToolList* after, std::span<const Host> hosts) {
  v1::ListChange change;
  std::vector<Selector> selectors;
  const auto note = [&](const v1::ToolList& list, v1::ToolList& side) {
    side = list;
    selectors.push_back(Selector::Parse(list.hosts()).value_or(Selector()));
  };
  if (before) note(before->list(), *change.mutable_before());
  if (after != nullptr) note(*after, *change.mutable_after());
  for (std::string& line : rules::DifferenceLines(change.before(), change.after())) {
    change.add_lines(std::move(line));
  }
  for (const Host& host : hosts) {
    if (std::ranges::none_of(selectors,
                             [&](const Selector& s) { return s.Matches(host.labels); })) {
      continue;
    }
    change.set_host_count(change.host_count() + 1);
    if (change.hosts_size() < kHostsNamed) change.add_hosts(host.name);
  }
  return change;
}

}  // namespace secateur::server
