#include "common/sql/sqlite/sqlite.h"

#include <filesystem>
#include <map>

#include <sqlite3.h>

#include "common/base/files.h"
#include "common/base/status.h"

namespace secateur::sql {
namespace {

constexpr int kLockWaitMilliseconds = 10'000;

absl::StatusCode CodeOf(int result) {
  switch (result) {
    case SQLITE_FULL:
      return absl::StatusCode::kResourceExhausted;
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
      return absl::StatusCode::kDataLoss;
    case SQLITE_CONSTRAINT:
      return absl::StatusCode::kAlreadyExists;
    case SQLITE_ERROR:
    case SQLITE_MISUSE:
    case SQLITE_RANGE:
      return absl::StatusCode::kInternal;
    default:
      return absl::StatusCode::kUnavailable;
  }
}

int Bind(sqlite3_stmt* statement, int index, const Value& value) {
  // SQLite takes a null pointer for NULL, and an empty view may hold one.
  const auto data = [](std::string_view bytes) { return bytes.empty() ? "" : bytes.data(); };
  if (const auto* number = std::get_if<int64_t>(&value.held)) {
    return sqlite3_bind_int64(statement, index, *number);
  }
  if (const auto* text = std::get_if<std::string_view>(&value.held)) {
    return sqlite3_bind_text64(statement, index, data(*text), text->size(), SQLITE_STATIC,
                               SQLITE_UTF8);
  }
  if (const auto* blob = std::get_if<Blob>(&value.held)) {
    return sqlite3_bind_blob64(statement, index, data(blob->bytes), blob->bytes.size(),
                               SQLITE_STATIC);
  }
  return sqlite3_bind_null(statement, index);
}

class SqliteRow final : public Row {
 public:
  explicit SqliteRow(sqlite3_stmt* statement) : statement_(statement) {}

  int64_t Int(int column) const override { return sqlite3_column_int64(statement_, column); }

  std::string_view View(int column) const override {
    const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement_, column));
    return {bytes, static_cast<size_t>(sqlite3_column_bytes(statement_, column))};
  }

 private:
  sqlite3_stmt* statement_;
};

class SqliteConnection final : public Connection {
 public:
  explicit SqliteConnection(std::string path) : path_(std::move(path)) {}

  ~SqliteConnection() override {
    for (const auto& [sql, statement] : statements_) sqlite3_finalize(statement);
    sqlite3_close(handle_);
  }

  absl::Status Open() {
    RETURN_IF_ERROR(Check(sqlite3_open_v2(path_.c_str(), &handle_,
                                          SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr)));
    sqlite3_busy_timeout(handle_, kLockWaitMilliseconds);
    return RunScript(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
        "PRAGMA journal_size_limit = 67108864");
  }

  absl::Status Query(std::string_view sql, Values values,
                     absl::FunctionRef<void(const Row&)> visit) override {
    ASSIGN_OR_RETURN(sqlite3_stmt* const statement, Prepared(sql));
    if (static_cast<size_t>(sqlite3_bind_parameter_count(statement)) != values.size()) {
      return absl::InternalError(fmt::format("{} values do not fit `{}`", values.size(), sql));
    }
    int index = 0;
    for (const Value& value : values) RETURN_IF_ERROR(Check(Bind(statement, ++index, value)));
    const SqliteRow row(statement);
    while (sqlite3_step(statement) == SQLITE_ROW) visit(row);
    return Check(sqlite3_reset(statement));
  }

  absl::Status RunScript(std::string_view script) override {
    return Check(sqlite3_exec(handle_, std::string(script).c_str(), nullptr, nullptr, nullptr));
  }

  absl::Status Begin(Access access) override {
    return Execute(access == Access::kWrite ? "BEGIN IMMEDIATE" : "BEGIN");
  }

  absl::Status CopyTo(const std::string& path) override {
    // SQLite fills an empty file and keeps its mode.
    RETURN_IF_ERROR(WriteFile(path, ""));
    return Execute("VACUUM INTO ?", {path});
  }

 private:
  absl::StatusOr<sqlite3_stmt*> Prepared(std::string_view sql) {
    if (const auto found = statements_.find(sql); found != statements_.end()) return found->second;
    sqlite3_stmt* statement = nullptr;
    RETURN_IF_ERROR(Check(sqlite3_prepare_v3(handle_, sql.data(), static_cast<int>(sql.size()),
                                             SQLITE_PREPARE_PERSISTENT, &statement, nullptr)));
    statements_.emplace(sql, statement);
    return statement;
  }

  absl::Status Check(int result) const {
    if (result == SQLITE_OK) return absl::OkStatus();
    return {CodeOf(result), fmt::format("{}: {}", path_, sqlite3_errmsg(handle_))};
  }

  const std::string path_;
  sqlite3* handle_ = nullptr;
  std::map<std::string, sqlite3_stmt*, std::less<>> statements_;
};

}  // namespace

std::unique_ptr<Database> OpenSqlite(const std::string& path) {
  return std::make_unique<Database>([path]() -> absl::StatusOr<std::unique_ptr<Connection>> {
    // SQLite would make the file readable by all. Its WAL takes the same mode.
    std::error_code unreadable;
    if (!std::filesystem::exists(path, unreadable)) RETURN_IF_ERROR(WriteFile(path, ""));
    auto connection = std::make_unique<SqliteConnection>(path);
    RETURN_IF_ERROR(connection->Open());
    return connection;
  });
}

}  // namespace secateur::sql
