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

// Oldest first: for each list the revision in force at `since`, and then every later one.
absl::StatusOr<std::vector<v1::ListRevision>> RevisionsSince(sql::Connection& db, absl::Time since);

// Stores `list` under its next revision number. No host gets it yet.
absl::StatusOr<v1::ListRevision> AddRevision(sql::Connection& db, v1::ToolList list,
                                             const std::string& author, absl::Time now,
                                             const std::string& note, bool deleted = false);

// Gives a stored revision to every host, and calls MarkChanged.
absl::Status PutInForce(sql::Connection& db, const v1::ListRevision& revision, absl::Time now);

}  // namespace secateur::server
