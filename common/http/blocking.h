#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

#include "common/http/connection.h"

// Connections, for a thread that may wait on one. Giving up is DEADLINE_EXCEEDED.
namespace secateur::http {

using Deadline = std::chrono::steady_clock::time_point;

// Repeats `step` until it is done or fails.
absl::Status Complete(Channel& channel, Deadline deadline, const std::function<Flow()>& step);

// `silence` limits each wait, not the whole.
absl::Status WriteAll(Channel& channel, std::vector<std::string_view> pieces,
                      std::chrono::milliseconds silence);

// RESOURCE_EXHAUSTED above `max_bytes`.
absl::StatusOr<std::string> ReadWholeBody(Connection& connection, size_t max_bytes,
                                          Deadline deadline);

}  // namespace secateur::http
