#include "server/lists/write.h"

#include <algorithm>
#include <map>

#include "common/base/status.h"
#include "common/base/text.h"
#include "common/protos/schema.h"
#include "server/rollout/plan/change.h"
#include "server/store/lists.h"
#include "server/store/rollouts.h"

namespace secateur::server {
namespace {

// Every host may be sent all of them, in one message.
constexpr size_t kMaxLists = 1000;
constexpr size_t kMaxBytesOfLists = 4 << 20;

// The room that one list takes.
struct Room {
  size_t in_force = 0;
  size_t coming = 0;
};

struct Total {
  explicit Total(const std::map<std::string, Room>& rooms) {
    for (const auto& [name, room] : rooms) {
      lists += room.in_force + room.coming > 0 ? 1 : 0;
      bytes += std::max(room.in_force, room.coming);
    }
  }

  size_t lists = 0;
  size_t bytes = 0;
};

}  // namespace

absl::StatusOr<v1::ListRevision> AddRevision(Call& call, const v1::ToolList& list,
                                             const Provenance& provenance, bool deleted) {
  v1::ListRevision revision;
  *revision.mutable_list() = list;
  revision.set_author(provenance.author);
  *revision.mutable_create_time() = rpc::ToTimestamp(call.now);
  revision.set_note(provenance.note);
  revision.set_deleted(deleted);
  revision.set_parent(provenance.parent);
  revision.set_rollout(provenance.rollout);
  revision.set_declared(provenance.declared);
  RETURN_IF_ERROR(InsertRevision(call.db, revision));
  return revision;
}

absl::Status PutInForce(Call& call, const v1::ListRevision& revision) {
  ASSIGN_OR_RETURN(const int64_t change, call.Change());
  return MarkInForce(call.db, revision, change, call.now);
}

absl::Status Stage(Call& call, const v1::ToolList& list) {
  ASSIGN_OR_RETURN(const int64_t change, call.Change());
  return MarkStaged(call.db, list, change);
}

absl::Status Unstage(Call& call, const v1::ToolList& list, bool remember) {
  ASSIGN_OR_RETURN(const int64_t change, call.Change());
  if (remember) RETURN_IF_ERROR(MarkStaged(call.db, list, change - 1));
  return MarkUnstaged(call.db, list.name(), change, call.now);
}

absl::Status Commit(Call& call, v1::ListChange& change, const DirectEdit& edit) {
  v1::ToolList list = change.after();
  list.set_name(rules::Change{change.before(), change.after()}.name());
  ASSIGN_OR_RETURN(const v1::ListRevision revision,
                   AddRevision(call, list,
                               {.author = call.actor,
                                .note = edit.note,
                                .parent = change.before().revision(),
                                .declared = edit.declared},
                               !change.has_after()));
  RETURN_IF_ERROR(PutInForce(call, revision));
  if (change.has_after()) {
    *change.mutable_after() = revision.list();
  } else {
    RETURN_IF_ERROR(DeleteAutopilot(call.db, list.name()));
  }
  return call.Audit(
      edit.action, list.name(),
      fmt::format("revision {}{}: {}", revision.list().revision(), edit.forced ? ", forced" : "",
                  Join(std::vector(change.lines().begin(), change.lines().end()), "; ")));
}

absl::Status CheckSize(Call& call, std::span<const rules::Change> direct,
                       std::span<const rules::Change> rolled_out) {
  ASSIGN_OR_RETURN(const std::vector<v1::ListRevision> in_force, ListsInForce(call.db));
  ASSIGN_OR_RETURN(const std::vector<v1::Rollout> rollouts, UnfinishedRollouts(call.db, ""));
  std::map<std::string, Room> rooms;
  const auto expect = [&](const v1::ToolList& list) {
    rooms[list.name()].coming = std::max(rooms[list.name()].coming, list.ByteSizeLong());
  };
  for (const v1::ListRevision& revision : in_force) {
    rooms[revision.list().name()].in_force = revision.list().ByteSizeLong();
  }
  for (const v1::Rollout& rollout : rollouts) expect(rollout.after());
  const Total before(rooms);

  bool only_keeps = rolled_out.empty();
  for (const rules::Change& change : direct) {
    rooms[change.name()].in_force = change.after.ByteSizeLong();
    only_keeps = only_keeps && !rollout::OnlyAddsToKeep(change.before, change.after).empty();
  }
  for (const rules::Change& change : rolled_out) expect(change.after);
  const Total after(rooms);
  if (after.lists <= std::max(before.lists, kMaxLists) &&
      after.bytes <= std::max(before.bytes, (only_keeps ? 2 : 1) * kMaxBytesOfLists)) {
    return absl::OkStatus();
  }
  return Invalid(
      "a fleet has at most {} lists, of {} MiB together, those in rollouts included; use globs, or "
      "delete some",
      kMaxLists, kMaxBytesOfLists >> 20);
}

}  // namespace secateur::server
