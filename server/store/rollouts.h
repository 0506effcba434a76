#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "common/sql/connection.h"
#include "secateur/v1/autopilot.pb.h"
#include "secateur/v1/rollout.pb.h"

// Rollouts, and the autopilots that start some of them. An empty `list` stands for every list.
namespace secateur::server {

// Gives a new rollout its id.
absl::Status SaveRollout(sql::Connection& db, v1::Rollout& rollout);

absl::StatusOr<std::optional<v1::Rollout>> FindRollout(sql::Connection& db, int64_t id);

// Oldest first, so each list's first is the one whose turn it is.
absl::StatusOr<std::vector<v1::Rollout>> UnfinishedRollouts(sql::Connection& db,
                                                            std::string_view list);

// The last to end first.
absl::StatusOr<std::vector<v1::Rollout>> FinishedRollouts(sql::Connection& db,
                                                          std::string_view list, int limit);

// Those rolled back or cancelled and not tried again since, the last to end first.
absl::StatusOr<std::vector<v1::Rollout>> StoppedRollouts(sql::Connection& db,
                                                         std::string_view list);

// By list.
absl::StatusOr<std::vector<v1::Autopilot>> Autopilots(sql::Connection& db);
absl::StatusOr<std::optional<v1::Autopilot>> FindAutopilot(sql::Connection& db,
                                                           std::string_view list);
absl::Status SaveAutopilot(sql::Connection& db, const v1::Autopilot& autopilot);
absl::Status DeleteAutopilot(sql::Connection& db, std::string_view list);

}  // namespace secateur::server
