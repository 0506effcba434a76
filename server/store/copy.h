#pragma once

#include <string>
#include <vector>

#include "common/sql/connection.h"

namespace secateur::server {

struct CopiedTable {
  std::string name;
  int64_t rows = 0;
};

// Copies every row of a server's database into a new one on the other engine, and reads them back.
// Both have this version's schema. DATA_LOSS if any table's rows then differ.
absl::StatusOr<std::vector<CopiedTable>> CopyRows(sql::Connection& from, sql::Connection& to);

}  // namespace secateur::server
