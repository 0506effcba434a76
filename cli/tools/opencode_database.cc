#include "cli/tools/opencode_database.h"

#include <memory>
#include <set>

#include <absl/functional/function_ref.h>
#include <sqlite3.h>

#include "cli/tools/rows.h"
#include "common/base/status.h"

namespace secateur::scan {
namespace {

// `message` is left out: its rows only head those of `part`.
constexpr const char* kMessageTables = R"(
  SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB '*[^a-z0-9_]*'
  AND name != 'message' AND (name GLOB '*message*' OR name GLOB '*part*' OR name GLOB '*entry*'))";

// Not through common/sql, whose connections set the journal mode: this file is not ours to write.
class ReadOnlyDatabase {
 public:
  explicit ReadOnlyDatabase(const std::string& path) : handle_(nullptr, sqlite3_close) {
    sqlite3* handle = nullptr;
    sqlite3_open_v2(path.c_str(), &handle, SQLITE_OPEN_READONLY, nullptr);
    handle_.reset(handle);
    sqlite3_busy_timeout(handle, 5000);
  }

  // Visits the first column of each row.
  absl::Status Each(const std::string& sql, absl::FunctionRef<void(std::string_view)> visit) {
    sqlite3_stmt* query = nullptr;
    int code = sqlite3_prepare_v2(handle_.get(), sql.c_str(), -1, &query, nullptr);
    const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement(query, sqlite3_finalize);
    while (statement && (code = sqlite3_step(query)) == SQLITE_ROW) {
      const auto* data = static_cast<const char*>(sqlite3_column_blob(query, 0));
      visit({data, static_cast<size_t>(sqlite3_column_bytes(query, 0))});
    }
    if (code == SQLITE_DONE) return absl::OkStatus();
    return Invalid("cannot be read as opencode's database: {}", sqlite3_errmsg(handle_.get()));
  }

  absl::StatusOr<std::set<std::string>> Column(const std::string& sql) {
    std::set<std::string> values;
    RETURN_IF_ERROR(Each(sql, [&](std::string_view value) { values.emplace(value); }));
    return values;
  }

 private:
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
};

// False if the table has rows that are not JSON.
absl::StatusOr<bool> ReadTable(ReadOnlyDatabase& database, const std::string& table, Tally& tally) {
  ASSIGN_OR_RETURN(const std::set<std::string> columns,
                   database.Column(fmt::format("SELECT name FROM pragma_table_info('{}')", table)));
  std::string query =
      fmt::format("SELECT {} FROM `{}`", columns.contains("data") ? "data" : "''", table);
  if (columns.contains("time_created")) {
    query += fmt::format(" WHERE time_created >= {}", absl::ToUnixMillis(tally.since()));
  }
  bool known = true;
  json::Document document;
  RETURN_IF_ERROR(database.Each(query, [&](std::string_view data) {
    tally.bytes += std::ssize(data);
    if (data.starts_with('{') && !kOpencodeRows.may_matter(data)) return;
    const json::Value row = document.Parse(data);
    known &= row.IsObject();
    kOpencodeRows.read(row, tally);
  }));
  return known;
}

absl::StatusOr<bool> ReadTables(const std::string& path, Tally& tally) {
  ReadOnlyDatabase database(path);
  ASSIGN_OR_RETURN(const std::set<std::string> tables, database.Column(kMessageTables));
  bool known = !tables.empty();
  for (const std::string& table : tables) {
    ASSIGN_OR_RETURN(const bool read, ReadTable(database, table, tally));
    known &= read;
  }
  return known;
}

}  // namespace

absl::Status ReadOpencodeDatabase(const std::string& path, Tally& tally) {
  const absl::StatusOr<bool> known = ReadTables(path, tally);
  RETURN_IF_ERROR(Within(path, known.status()));
  ++tally.files;
  if (!*known) tally.unknown_files.insert(path);
  return absl::OkStatus();
}

}  // namespace secateur::scan
