#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/rules/selector.h"
#include "common/sql/connection.h"

// An operator's labels for hosts that have not joined, so that their first spend has a team.
namespace secateur::server {

struct WaitingLabels {
  // In lower case.
  std::string hostname;
  Labels labels;
};

// A Mac adds `.local` to its name, and inventories often leave it out: this gives the one spelling
// for the other.
std::string OtherLocalName(std::string_view hostname);

// Those of that hostname in any letter case, or else of its OtherLocalName. If there are none, the
// result has no labels and that hostname.
absl::StatusOr<WaitingLabels> WaitingLabelsFor(sql::Connection& db, std::string_view hostname);
// By hostname.
absl::StatusOr<std::vector<WaitingLabels>> AllWaitingLabels(sql::Connection& db);
// With no labels, the entry goes.
absl::Status SetWaitingLabels(sql::Connection& db, const WaitingLabels& waiting);

}  // namespace secateur::server
