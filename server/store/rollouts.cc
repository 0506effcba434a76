#include "server/store/rollouts.h"

#include <algorithm>

#include "server/store/messages.h"

namespace secateur::server {
namespace {

absl::StatusOr<std::vector<v1::Rollout>> InStates(sql::Connection& db, std::string_view list,
                                                  v1::RolloutState first, v1::RolloutState last,
                                                  int limit = INT32_MAX) {
  return QueryMessages<v1::Rollout>(
      db,
      "SELECT body FROM rollouts WHERE state BETWEEN ?1 AND ?2 AND (list = ?3 OR ?3 = '') "
      "ORDER BY end_time DESC, id DESC LIMIT ?4",
      {int{first}, int{last}, list, limit});
}

}  // namespace

absl::Status SaveRollout(sql::Connection& db, v1::Rollout& rollout) {
  if (rollout.id() == 0) {
    ASSIGN_OR_RETURN(const auto last, db.QueryInt("SELECT MAX(id) FROM rollouts"));
    rollout.set_id(last.value_or(0) + 1);
  }
  return db.Execute(
      "INSERT INTO rollouts VALUES (?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET "
      "state = excluded.state, body = excluded.body, end_time = excluded.end_time",
      {rollout.id(), rollout.list(), int{rollout.state()}, sql::Blob{rollout.SerializeAsString()},
       rollout.end_time().seconds()});
}

absl::StatusOr<std::optional<v1::Rollout>> FindRollout(sql::Connection& db, int64_t id) {
  return QueryMessage<v1::Rollout>(db, "SELECT body FROM rollouts WHERE id = ?", {id});
}

absl::StatusOr<std::vector<v1::Rollout>> UnfinishedRollouts(sql::Connection& db,
                                                            std::string_view list) {
  ASSIGN_OR_RETURN(std::vector<v1::Rollout> rollouts,
                   InStates(db, list, v1::ROLLOUT_STATE_QUEUED, v1::ROLLOUT_STATE_RUNNING));
  std::ranges::reverse(rollouts);
  return rollouts;
}

absl::StatusOr<std::vector<v1::Rollout>> FinishedRollouts(sql::Connection& db,
                                                          std::string_view list, int limit) {
  return InStates(db, list, v1::ROLLOUT_STATE_DONE, v1::ROLLOUT_STATE_CANCELLED, limit);
}

absl::StatusOr<std::vector<v1::Rollout>> StoppedRollouts(sql::Connection& db,
                                                         std::string_view list) {
  ASSIGN_OR_RETURN(std::vector<v1::Rollout> rollouts,
                   InStates(db, list, v1::ROLLOUT_STATE_ROLLED_BACK, v1::ROLLOUT_STATE_CANCELLED));
  std::erase_if(rollouts, [](const v1::Rollout& rollout) { return rollout.retried(); });
  return rollouts;
}

absl::StatusOr<std::vector<v1::Autopilot>> Autopilots(sql::Connection& db) {
  return QueryMessages<v1::Autopilot>(db, "SELECT body FROM autopilots ORDER BY list");
}

absl::StatusOr<std::optional<v1::Autopilot>> FindAutopilot(sql::Connection& db,
                                                           std::string_view list) {
  return QueryMessage<v1::Autopilot>(db, "SELECT body FROM autopilots WHERE list = ?", {list});
}

absl::Status SaveAutopilot(sql::Connection& db, const v1::Autopilot& autopilot) {
  return db.Execute(
      "INSERT INTO autopilots VALUES (?, ?) ON CONFLICT (list) DO UPDATE SET body = excluded.body",
      {autopilot.list(), sql::Blob{autopilot.SerializeAsString()}});
}

absl::Status DeleteAutopilot(sql::Connection& db, std::string_view list) {
  return db.Execute("DELETE FROM autopilots WHERE list = ?", {list});
}

}  // namespace secateur::server
