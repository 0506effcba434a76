#pragma once

#include <cstdint>
#include <list>
#include <mutex>

#include <absl/container/flat_hash_map.h>
#include <absl/time/time.h>

#include "common/sql/connection.h"
#include "server/advice/tool_sums.h"

namespace secateur::server {

// Reading a large fleet's tool rows for a month takes over a second, and nearly all of them are of
// closed days (see closed_days.h). This keeps each host's sums of those, and reads them again only
// if its stamp has changed. The evidence is always that of the caller's own transaction. It is
// thread-safe, and for one database.
class EvidenceCache {
 public:
  // Adds the rows of the hosts that `evidence` has, from the UTC day that holds `since`.
  absl::Status AddTo(tools::Evidence& evidence, sql::Connection& db, absl::Time since,
                     absl::Time now);

 private:
  // The days in [from, until).
  struct Span {
    int64_t from = 0;
    int64_t until = 0;
    tools::ToolSums sums;
    // The hosts that have been read, each with its stamp of that time.
    absl::flat_hash_map<int64_t, int64_t> stamps;
  };

  absl::Status AddClosedDays(tools::Evidence& evidence, sql::Connection& db, int64_t from,
                             int64_t until);
  Span& SpanOf(int64_t from, int64_t until);

  std::mutex mutex_;
  // The most recently used first.
  std::list<Span> spans_;
};

}  // namespace secateur::server
