#include "server/rollout/store.h"

#include "server/store/messages.h"

namespace secateur::rollout {
namespace {

absl::StatusOr<std::vector<v1::Rollout>> InStates(sql::Connection& db, std::string_view list,
                                                  v1::RolloutState first, v1::RolloutState last,
                                                  int limit = INT32_MAX) {
  return server::QueryMessages<v1::Rollout>(
      db,
      "SELECT body FROM rollouts WHERE state BETWEEN ?1 AND ?2 AND (list = ?3 OR ?3 = '') "
      "ORDER BY id DESC LIMIT ?4",
      {int{first}, int{last}, list, limit});
}

}  // namespace

absl::Status Save(sql::Connection& db, v1::Rollout& rollout) {
  if (rollout.id() == 0) {
    ASSIGN_OR_RETURN(const auto last, db.QueryInt("SELECT MAX(id) FROM rollouts"));
    rollout.set_id(last.value_or(0) + 1);
  }
  return db.Execute(
      "INSERT INTO rollouts VALUES (?, ?, ?, ?) "
      "ON CONFLICT (id) DO UPDATE SET state = excluded.state, body = excluded.body",
      {rollout.id(), rollout.list(), int{rollout.state()}, sql::Blob{rollout.SerializeAsString()}});
}

absl::StatusOr<std::optional<v1::Rollout>> FindRollout(sql::Connection& db, int64_t id) {
  return server::QueryMessage<v1::Rollout>(db, "SELECT body FROM rollouts WHERE id = ?", {id});
}

absl::StatusOr<std::vector<v1::Rollout>> Unfinished(sql::Connection& db, std::string_view list) {
  ASSIGN_OR_RETURN(std::vector<v1::Rollout> rollouts,
                   InStates(db, list, v1::ROLLOUT_STATE_QUEUED, v1::ROLLOUT_STATE_RUNNING));
  std::reverse(rollouts.begin(), rollouts.end());
  return rollouts;
}

absl::StatusOr<std::vector<v1::Rollout>> Finished(sql::Connection& db, std::string_view list,
                                                  int limit) {
  return InStates(db, list, v1::ROLLOUT_STATE_DONE, v1::ROLLOUT_STATE_CANCELLED, limit);
}

absl::StatusOr<std::vector<v1::Rollout>> Stopped(sql::Connection& db, std::string_view list) {
  ASSIGN_OR_RETURN(std::vector<v1::Rollout> rollouts,
                   InStates(db, list, v1::ROLLOUT_STATE_ROLLED_BACK, v1::ROLLOUT_STATE_CANCELLED));
  std::erase_if(rollouts, [](const v1::Rollout& rollout) { return rollout.retried(); });
  return rollouts;
}

}  // namespace secateur::rollout
