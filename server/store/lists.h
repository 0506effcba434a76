#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <absl/time/time.h>

#include "common/sql/connection.h"
#include "secateur/v1/list_edit.pb.h"

// The revisions of each list, and which one is in force.
namespace secateur::server {

// By name.
absl::StatusOr<std::vector<v1::ListRevision>> ListsInForce(sql::Connection& db);
absl::StatusOr<std::optional<v1::ListRevision>> ListInForce(sql::Connection& db,
                                                            std::string_view name);

// NOT_FOUND if there is none.
absl::StatusOr<v1::ListRevision> GetRevision(sql::Connection& db, std::string_view name,
                                             int64_t revision);

// At most `limit` of those below `below`, newest first.
absl::StatusOr<std::vector<v1::ListRevision>> Revisions(sql::Connection& db, std::string_view name,
                                                        int64_t below, int64_t limit);

// The revision that was in force before the one that now is, if any.
absl::StatusOr<std::optional<int64_t>> PreviousRevision(sql::Connection& db, std::string_view name);

// The last revision below `below` that has ever been in force, if any.
absl::StatusOr<std::optional<int64_t>> LastInForceBelow(sql::Connection& db, std::string_view name,
                                                        int64_t below);

// When hosts enforced a revision. Changes are those of Settings::change, and 0 is never.
struct RevisionSpan {
  int64_t in_force_change = 0;
  absl::Time in_force_time;
  int64_t staged_change = 0;
  int64_t unstaged_change = 0;
};

// Each revision that has been in force or staged at some time since `since`, in no order.
absl::Status VisitRevisionsSince(
    sql::Connection& db, absl::Time since,
    absl::FunctionRef<void(const v1::ListRevision&, const RevisionSpan&)> visit);

// The rest are for server/lists/write.h, through which every change to a list goes.

// Stores `revision` under its list's next number, which it sets. No host gets it yet.
absl::Status InsertRevision(sql::Connection& db, v1::ListRevision& revision);

// Makes a stored revision the one that every host gets.
absl::Status MarkInForce(sql::Connection& db, const v1::ListRevision& revision, int64_t change,
                         absl::Time now);

// Some hosts enforce this revision from `change` on, unless they did before.
absl::Status MarkStaged(sql::Connection& db, const v1::ToolList& list, int64_t change);
// No host enforces a staged revision of the list any more.
absl::Status MarkUnstaged(sql::Connection& db, std::string_view name, int64_t change,
                          absl::Time now);

}  // namespace secateur::server
