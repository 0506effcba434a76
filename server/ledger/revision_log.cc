#include "server/ledger/revision_log.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "common/base/status.h"
#include "common/protos/schema.h"
#include "secateur/v1/gate_sums.pb.h"

namespace secateur::server {

struct RevisionLog::Follower {
  int64_t rollout = 0;
  std::string list;
  bool with_totals = false;
  v1::RevisionChanges changes;
};

RevisionLog::RevisionLog(sql::Connection& db) : db_(db) {}
RevisionLog::~RevisionLog() = default;

absl::Status RevisionLog::Note(std::string_view list, int64_t host, std::string_view before,
                               std::string_view after) {
  if (!std::exchange(has_followers_, true)) {
    // A replica of 0.1.0 leaves the sums of a rollout that it ends.
    RETURN_IF_ERROR(db_.Query(
        "SELECT rollout, gate_sums.list, with_totals FROM gate_sums JOIN rollouts ON id = rollout "
        "WHERE state = ?",
        {int{v1::ROLLOUT_STATE_RUNNING}}, [&](const sql::Row& row) {
          followers_.push_back(
              {.rollout = row.Int(0), .list = row.Text(1), .with_totals = row.Int(2) != 0});
        }));
  }
  for (Follower& follower : followers_) {
    if (list.empty() ? !follower.with_totals : list != follower.list) continue;
    follower.changes.add_hosts(host);
    follower.changes.add_before()->assign(before);
    follower.changes.add_after()->assign(after);
  }
  return absl::OkStatus();
}

absl::Status RevisionLog::Store() {
  for (const Follower& follower : followers_) {
    if (follower.changes.hosts().empty()) continue;
    // So that the numbers are in the order of the commits.
    RETURN_IF_ERROR(db_.Exclude());
    RETURN_IF_ERROR(
        db_.Execute("INSERT INTO revision_changes VALUES (?1, (SELECT COALESCE(MAX(id), 0) + 1 "
                    "FROM revision_changes WHERE rollout = ?1), ?2)",
                    {follower.rollout, sql::Blob{follower.changes.SerializeAsString()}}));
  }
  return absl::OkStatus();
}

absl::Status FollowRevisions(sql::Connection& db, int64_t rollout, std::string_view list,
                             bool with_totals) {
  return db.Execute(
      "INSERT INTO gate_sums VALUES (?, ?, ?, 0, NULL) ON CONFLICT (rollout) DO NOTHING",
      {rollout, list, with_totals});
}

absl::Status UnfollowRevisions(sql::Connection& db, int64_t rollout) {
  RETURN_IF_ERROR(db.Execute("DELETE FROM gate_sums WHERE rollout = ?", {rollout}));
  return db.Execute("DELETE FROM revision_changes WHERE rollout = ?", {rollout});
}

absl::StatusOr<StoredSums> LoadSums(sql::Connection& db, int64_t rollout) {
  StoredSums sums{.rollout = rollout};
  RETURN_IF_ERROR(db.Query("SELECT version, body FROM gate_sums WHERE rollout = ?", {rollout},
                           [&](const sql::Row& row) {
                             sums.version = row.Int(0);
                             sums.body = row.Text(1);
                           }));
  return sums;
}

absl::Status VisitRevisionChanges(
    sql::Connection& db, StoredSums& sums,
    absl::FunctionRef<void(int64_t host, const v1::RevisionRow&, int64_t sign)> visit) {
  v1::RevisionChanges changes;
  v1::Report page;
  absl::Status parsed;
  const auto visit_page = [&](int64_t host, std::string_view body, int64_t sign) {
    parsed.Update(rpc::Parse(body, page));
    for (const v1::RevisionRow& row : page.revisions()) visit(host, row, sign);
  };
  RETURN_IF_ERROR(db.Scan("SELECT id, body FROM revision_changes WHERE rollout = ? ORDER BY id",
                          {sums.rollout}, [&](const sql::Row& row) {
                            sums.last_change = row.Int(0);
                            sums.log_bytes += row.View(1).size();
                            parsed.Update(rpc::Parse(row.View(1), changes));
                            const int count = std::min({changes.hosts_size(), changes.before_size(),
                                                        changes.after_size()});
                            for (int i = 0; i < count; ++i) {
                              visit_page(changes.hosts(i), changes.before(i), -1);
                              visit_page(changes.hosts(i), changes.after(i), 1);
                            }
                          }));
  return parsed;
}

absl::Status SaveSums(sql::Connection& db, const StoredSums& sums) {
  RETURN_IF_ERROR(db.Exclude());
  ASSIGN_OR_RETURN(const std::optional<int64_t> version,
                   db.QueryInt("SELECT version FROM gate_sums WHERE rollout = ?", {sums.rollout}));
  if (!version || version != sums.version) return absl::OkStatus();
  RETURN_IF_ERROR(db.Execute("UPDATE gate_sums SET version = ?, body = ? WHERE rollout = ?",
                             {*version + 1, sql::Blob{sums.body}, sums.rollout}));
  return db.Execute("DELETE FROM revision_changes WHERE rollout = ? AND id <= ?",
                    {sums.rollout, sums.last_change});
}

}  // namespace secateur::server
