#pragma once

#include <string>
#include <string_view>

namespace secateur::sql {

// The shared subset of SQL in PostgreSQL's spelling. Text sorts by its bytes, as it does in SQLite.
// Strings and `--` comments stay as they are.
std::string ToPostgres(std::string_view sql);

}  // namespace secateur::sql
