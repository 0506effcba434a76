#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/sql/connection.h"
#include "secateur/v1/ledger.pb.h"

// What spares a rollout's gate the rows of `revision_evidence`.
//
// A gate judges sums over a row for each busy host-minute since its rollout began, and a laptop
// that wakes may add to any of them. So the sums are stored, and whoever changes a row meanwhile
// logs the row as it was and as it is, in the same transaction. What always holds: the stored sums,
// less each logged row as it was, plus each as it is, are the sums of the rows.
namespace secateur::server {

// The changes of one transaction.
class RevisionLog {
 public:
  explicit RevisionLog(sql::Connection& db);
  ~RevisionLog();

  // `before` and `after` are the row's bodies; a new row's `before` is empty.
  absl::Status Note(std::string_view list, int64_t host, std::string_view before,
                    std::string_view after);

  // Call once, before the commit.
  absl::Status Store();

 private:
  struct Follower;

  sql::Connection& db_;
  // They are read at the first note.
  bool has_followers_ = false;
  std::vector<Follower> followers_;
};

// Starts the log for a rollout, unless it has one. `with_totals` adds the rows whose list is empty.
absl::Status FollowRevisions(sql::Connection& db, int64_t rollout, std::string_view list,
                             bool with_totals);
// Deletes its log and its sums.
absl::Status UnfollowRevisions(sql::Connection& db, int64_t rollout);

// A rollout's sums, and how they stand to its log.
struct StoredSums {
  int64_t rollout = 0;
  // Unset if the rollout has no log, and so can have no sums.
  std::optional<int64_t> version;
  // A GateSums; empty if there are none yet.
  std::string body;
  // The end of the log as it was read, and its size.
  int64_t last_change = 0;
  size_t log_bytes = 0;
};

absl::StatusOr<StoredSums> LoadSums(sql::Connection& db, int64_t rollout);

// Visits each logged row as it was, with a `sign` of -1, and then as it is, with 1.
absl::Status VisitRevisionChanges(
    sql::Connection& db, StoredSums& sums,
    absl::FunctionRef<void(int64_t host, const v1::RevisionRow&, int64_t sign)> visit);

// Stores a `body` that has the visited changes in it, and deletes those. It does nothing if someone
// else has stored sums since LoadSums. It may run alongside uploads.
absl::Status SaveSums(sql::Connection& db, const StoredSums& sums);

}  // namespace secateur::server
