#pragma once

#include "common/sql/database.h"
#include "common/system/worker.h"

namespace secateur::sample {

// Sends the sample hosts' heartbeats while it lives, so that they stay connected and take up
// changes. `database` is borrowed.
class Pulse {
 public:
  explicit Pulse(sql::Database& database);

 private:
  Worker beating_;
};

}  // namespace secateur::sample
