#pragma once

#include <thread>

#include "common/base/clock.h"
#include "common/sql/database.h"
#include "server/ledger/retention.h"

namespace secateur::server {

// Deletes expired rows, makes the coming days' partitions and ends the streams of dead replicas: at
// its start and every ten minutes, for as long as the thread lives. `database` is borrowed.
std::jthread StartJanitor(sql::Database& database, Keep keep, Clock clock);

}  // namespace secateur::server
