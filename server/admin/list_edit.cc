#include "server/admin/list_edit.h"

#include <set>

#include "common/base/status.h"
#include "common/base/text.h"
#include "common/rules/lists.h"

namespace secateur::server {
namespace {

using Names = google::protobuf::RepeatedPtrField<std::string>;

constexpr int kHostsNamed = 10;

void DropRepeats(Names& names) {
  std::set<std::string> seen;
  Names distinct;
  for (std::string& name : names) {
    if (seen.insert(name).second) distinct.Add(std::move(name));
  }
  names.Swap(&distinct);
}

void AddNameLines(std::string_view field, const Names& before, const Names& after,
                  v1::ListChange& change) {
  const auto add_missing = [&](char sign, const Names& from, const Names& in) {
    const std::set<std::string_view> present(in.begin(), in.end());
    for (const std::string& name : from) {
      if (!present.contains(name)) change.add_lines(fmt::format("{} {} {}", sign, field, name));
    }
  };
  add_missing('-', before, after);
  add_missing('+', after, before);
}

std::string HostsOf(const v1::ToolList& list) {
  return list.hosts().empty() ? "all" : list.hosts();
}

const char* ModeOf(const v1::ToolList& list) {
  return rules::IsObserved(list) ? "observe" : "enforce";
}

void AddLines(v1::ListChange& change) {
  const v1::ToolList& before = change.before();
  const v1::ToolList& after = change.after();
  if (!change.has_after()) {
    change.add_lines("- list");
  } else if (!change.has_before()) {
    change.add_lines(fmt::format("+ list, mode {}, hosts {}", ModeOf(after), HostsOf(after)));
  } else {
    if (rules::IsObserved(before) != rules::IsObserved(after)) {
      change.add_lines(fmt::format("~ mode {} -> {}", ModeOf(before), ModeOf(after)));
    }
    if (before.hosts() != after.hosts()) {
      change.add_lines(fmt::format("~ hosts {} -> {}", HostsOf(before), HostsOf(after)));
    }
  }
  AddNameLines("clients", before.clients(), after.clients(), change);
  AddNameLines("paths", before.paths(), after.paths(), change);
  AddNameLines("remove", before.remove(), after.remove(), change);
  AddNameLines("keep", before.keep(), after.keep(), change);
  AddNameLines("compact.enums", before.compact().enums(), after.compact().enums(), change);
  AddNameLines("compact.patterns", before.compact().patterns(), after.compact().patterns(), change);
}

}  // namespace

absl::StatusOr<v1::ToolList> Patched(const std::optional<v1::ListRevision>& before,
                                     const v1::ListPatch& patch) {
  v1::ToolList list = before ? before->list() : v1::ToolList();
  list.set_name(patch.name());
  if (patch.has_hosts()) list.set_hosts(patch.hosts());
  if (patch.mode() != v1::MODE_UNSPECIFIED) list.set_mode(patch.mode());
  if (patch.has_clients()) *list.mutable_clients() = patch.clients().names();
  if (patch.has_remove()) *list.mutable_remove() = patch.remove().names();
  if (patch.has_keep()) *list.mutable_keep() = patch.keep().names();
  if (patch.has_paths()) *list.mutable_paths() = patch.paths().names();
  if (patch.has_compact()) *list.mutable_compact() = patch.compact();
  if (patch.has_compact_enums()) {
    *list.mutable_compact()->mutable_enums() = patch.compact_enums().names();
  }
  if (patch.has_compact_patterns()) {
    *list.mutable_compact()->mutable_patterns() = patch.compact_patterns().names();
  }
  list.mutable_remove()->MergeFrom(patch.also_remove());
  list.mutable_keep()->MergeFrom(patch.also_keep());
  return Normalized(std::move(list));
}

absl::StatusOr<v1::ToolList> Normalized(v1::ToolList list) {
  list.DiscardUnknownFields();
  list.clear_revision();
  if (!v1::Mode_IsValid(list.mode())) return Invalid("mode is neither enforce nor observe");
  if (list.mode() == v1::MODE_UNSPECIFIED) list.set_mode(v1::MODE_ENFORCE);
  list.set_hosts(std::string(Trim(list.hosts())));
  for (std::string& client : *list.mutable_clients()) client = Lowercase(client);
  v1::Compaction& compact = *list.mutable_compact();
  for (Names* names : {list.mutable_clients(), list.mutable_remove(), list.mutable_keep(),
                       list.mutable_paths(), compact.mutable_enums(), compact.mutable_patterns()}) {
    DropRepeats(*names);
  }
  if (compact.ByteSizeLong() == 0) list.clear_compact();
  RETURN_IF_ERROR(rules::Validate(list));
  RETURN_IF_ERROR(Within("hosts", Selector::Parse(list.hosts()).status()));
  if (list.name() == "local") {
    return Invalid("the name `local` stands for each host's own file; choose another");
  }
  return list;
}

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
  AddLines(change);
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
