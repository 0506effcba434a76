#pragma once

#include "common/base/clock.h"
#include "common/sql/database.h"
#include "common/system/worker.h"
#include "server/ledger/retention.h"

namespace secateur::server {

// A worker's step that deletes what has expired by the TrustedTime, makes the coming days'
// partitions and ends the streams of dead replicas: at its start and every ten minutes. `database`
// is borrowed.
Worker::Step Housekeeping(sql::Database& database, Keep keep, Clock clock);

// The step of `worker` that keeps the sums of tool evidence up to date. Both are borrowed.
Worker::Step SummingTools(sql::Database& database, Clock clock, const Worker& worker);

}  // namespace secateur::server
