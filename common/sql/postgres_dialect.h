#pragma once

#include <string>
#include <string_view>

namespace secateur::sql {

// The shared subset of SQL in PostgreSQL's spelling. Text sorts by its bytes, as it does in SQLite.
// Strings and `--` comments stay as they are.
std::string ToPostgres(std::string_view sql);

// A statement, still in the shared subset, that runs `sql` for each place in arrays of its `count`
// parameters. `sql` is a SELECT, whose rows gain that place, from 1, as their last column; an
// INSERT whose VALUES are parameters alone; or an UPDATE whose last WHERE is its own.
std::string ForEachOfArrays(std::string_view sql, size_t count);

}  // namespace secateur::sql
