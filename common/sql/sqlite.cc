#include "common/sql/sqlite.h"

#include <filesystem>
#include <utility>

#include <absl/container/flat_hash_map.h>
#include <absl/strings/str_replace.h>
#include <sqlite3.h>

#include "common/base/status.h"
#include "common/system/files.h"

namespace secateur::sql {
namespace {

constexpr int kLockWaitMilliseconds = 10'000;
// In pages of the write-ahead log: SQLite's own threshold, 32 MiB and 64 MiB.
constexpr int kCheckpointAt = 1000;
constexpr int kHeavyCheckpointAt = 8192;
constexpr int kLongLog = 16'384;
constexpr int kReaderWaitMilliseconds = 2000;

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

// Debian's SQLite takes any name that starts with `file:` for a URI, so every name is made one.
std::string FileUri(const std::string& path) {
  return "file:" +
         absl::StrReplaceAll(path, {{"%", "%25"}, {"?", "%3f"}, {"#", "%23"}, {"//", "/%2f"}});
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

  int columns() const override { return sqlite3_column_count(statement_); }

  Value At(int column) const override {
    switch (sqlite3_column_type(statement_, column)) {
      case SQLITE_NULL:
        return std::nullopt;
      case SQLITE_INTEGER:
        return Int(column);
      case SQLITE_BLOB:
        return Blob{View(column)};
      default:
        return View(column);
    }
  }

 private:
  sqlite3_stmt* statement_;
};

class SqliteConnection final : public Connection {
 public:
  SqliteConnection(std::string path, Writing writing) : path_(std::move(path)), writing_(writing) {
    // SQLite would take a lock for each allocation, only to count it.
    [[maybe_unused]] static const int kConfigured = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
  }

  ~SqliteConnection() override {
    for (const auto& [sql, statement] : statements_) sqlite3_finalize(statement);
    sqlite3_close(handle_);
  }

  absl::Status OpenToWrite() {
    RETURN_IF_ERROR(Open(FileUri(path_), SQLITE_OPEN_READWRITE));
    // SQLite stays in its old mode, without an error, where it cannot have this one.
    ASSIGN_OR_RETURN(const auto mode, QueryText("PRAGMA journal_mode = WAL"));
    if (mode != "wal") {
      return absl::FailedPreconditionError(path_ +
                                           ": it needs a local disk, for a write-ahead log");
    }
    sqlite3_wal_hook(
        handle_,
        [](void* self, sqlite3*, const char*, int pages) {
          static_cast<SqliteConnection*>(self)->Checkpoint(pages);
          return SQLITE_OK;
        },
        this);
    return RunScript("PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 67108864");
  }

  absl::Status OpenToRead() {
    // Even a reader would make a log, and could not take it away again.
    std::error_code unreadable;
    const bool has_log = std::filesystem::exists(path_ + "-wal", unreadable);
    return Open(FileUri(path_) + (has_log ? "" : "?immutable=1"), SQLITE_OPEN_READONLY);
  }

  Engine engine() const override { return Engine::kSqlite; }

  absl::Status Query(std::string_view sql, Values values, Visit visit) override {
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
    if (access == Access::kRead) return Execute("BEGIN");
    // Not for readers, whose caches each commit empties.
    if (writing_ == Writing::kHeavy && !std::exchange(has_written_, true)) {
      RETURN_IF_ERROR(RunScript("PRAGMA cache_size = -32768"));
    }
    return Execute("BEGIN IMMEDIATE");
  }

  absl::Status CopyTo(const std::string& path) override {
    // SQLite fills an empty file and keeps its mode.
    RETURN_IF_ERROR(WriteFile(path, ""));
    return Execute("VACUUM INTO ?", {FileUri(path)});
  }

 private:
  absl::Status Open(const std::string& uri, int mode) {
    RETURN_IF_ERROR(Check(sqlite3_open_v2(uri.c_str(), &handle_,
                                          mode | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, nullptr)));
    return Check(sqlite3_busy_timeout(handle_, kLockWaitMilliseconds));
  }

  // The log starts over only at a moment with no reader in it, which a busy server never has. So
  // once it is long, the writer waits for such a moment. A failure only puts that off.
  void Checkpoint(int pages) {
    if (pages < kLongLog) wait_at_ = kLongLog;
    if (pages < wait_at_) {
      if (pages >= (writing_ == Writing::kHeavy ? kHeavyCheckpointAt : kCheckpointAt))
        sqlite3_wal_checkpoint(handle_, nullptr);
      return;
    }
    sqlite3_busy_timeout(handle_, kReaderWaitMilliseconds);
    sqlite3_wal_checkpoint_v2(handle_, nullptr, SQLITE_CHECKPOINT_RESTART, nullptr, nullptr);
    sqlite3_busy_timeout(handle_, kLockWaitMilliseconds);
    // A backup may go on reading for minutes.
    wait_at_ = int64_t{pages} + kLongLog;
  }

  absl::StatusOr<sqlite3_stmt*> Prepared(std::string_view sql) {
    const auto found = statements_.find(absl::string_view(sql.data(), sql.size()));
    if (found != statements_.end()) return found->second;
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
  const Writing writing_;
  bool has_written_ = false;
  sqlite3* handle_ = nullptr;
  int64_t wait_at_ = kLongLog;
  absl::flat_hash_map<std::string, sqlite3_stmt*> statements_;
};

}  // namespace

std::unique_ptr<Database> OpenSqlite(const std::string& path, Writing writing) {
  return std::make_unique<Database>(
      [path, writing]() -> absl::StatusOr<std::unique_ptr<Connection>> {
        // SQLite would make the file readable by all. Its WAL takes the same mode.
        std::error_code unreadable;
        if (!std::filesystem::exists(path, unreadable)) RETURN_IF_ERROR(WriteFile(path, ""));
        auto connection = std::make_unique<SqliteConnection>(path, writing);
        RETURN_IF_ERROR(connection->OpenToWrite());
        return connection;
      });
}

std::unique_ptr<Database> OpenSqliteUntouched(const std::string& path) {
  return std::make_unique<Database>([path]() -> absl::StatusOr<std::unique_ptr<Connection>> {
    auto connection = std::make_unique<SqliteConnection>(path, Writing::kLight);
    RETURN_IF_ERROR(connection->OpenToRead());
    return connection;
  });
}

}  // namespace secateur::sql
