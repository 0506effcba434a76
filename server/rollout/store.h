#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "common/sql/connection.h"
#include "secateur/v1/rollout.pb.h"

// An empty `list` stands for every list.
namespace secateur::rollout {

// Gives a new rollout its id.
absl::Status Save(sql::Connection& db, v1::Rollout& rollout);

absl::StatusOr<std::optional<v1::Rollout>> FindRollout(sql::Connection& db, int64_t id);

// Oldest first, so each list's first is the one whose turn it is.
absl::StatusOr<std::vector<v1::Rollout>> Unfinished(sql::Connection& db, std::string_view list);

// Newest first.
absl::StatusOr<std::vector<v1::Rollout>> Finished(sql::Connection& db, std::string_view list,
                                                  int limit);

// Those rolled back or cancelled and not tried again since, newest first.
absl::StatusOr<std::vector<v1::Rollout>> Stopped(sql::Connection& db, std::string_view list);

}  // namespace secateur::rollout
