#include "server/store/copy.h"

#include <deque>

#include "common/base/hash.h"
#include "common/base/status.h"

namespace secateur::server {
namespace {

constexpr int kRowsAStatement = 100;

// Equal for the same rows in any order.
struct Digest {
  int64_t rows = 0;
  uint64_t sum = 0;

  void Add(const sql::Row& row) {
    uint64_t hash = 0;
    for (int column = 0; column < row.columns(); ++column) {
      const sql::Value value = row.At(column);
      const auto* number = std::get_if<int64_t>(&value.held);
      hash = Mix(Mix(hash, value.held.index()),
                 number != nullptr ? static_cast<uint64_t>(*number) : Hash(row.View(column)));
    }
    ++rows;
    sum += hash;
  }

  bool operator==(const Digest&) const = default;
};

// Rows that wait to go in one statement.
class Inserts {
 public:
  Inserts(sql::Connection& db, std::string_view table) : db_(db), table_(table) {}

  absl::Status Add(const sql::Row& row) {
    tuples_ += rows_++ == 0 ? "(" : ", (";
    for (int column = 0; column < row.columns(); ++column) {
      tuples_ += column + 1 < row.columns() ? "?, " : "?)";
      sql::Value& value = values_.emplace_back(row.At(column));
      if (auto* text = std::get_if<std::string_view>(&value.held)) *text = Keep(*text);
      if (auto* blob = std::get_if<sql::Blob>(&value.held)) blob->bytes = Keep(blob->bytes);
    }
    return rows_ < kRowsAStatement ? absl::OkStatus() : Flush();
  }

  absl::Status Flush() {
    if (std::exchange(rows_, 0) == 0) return absl::OkStatus();
    absl::Status status =
        db_.Execute(fmt::format("INSERT INTO {} VALUES {}", table_, tuples_), values_);
    tuples_.clear();
    values_.clear();
    bytes_.clear();
    return status;
  }

 private:
  std::string_view Keep(std::string_view bytes) { return bytes_.emplace_back(bytes); }

  sql::Connection& db_;
  const std::string_view table_;
  int rows_ = 0;
  std::string tuples_;
  std::vector<sql::Value> values_;
  std::deque<std::string> bytes_;
};

absl::StatusOr<int64_t> CopyTable(sql::Connection& from, sql::Connection& to,
                                  const std::string& table) {
  RETURN_IF_ERROR(to.Execute("DELETE FROM " + table));
  Inserts inserts(to, table);
  Digest original;
  absl::Status inserted;
  RETURN_IF_ERROR(from.Scan("SELECT * FROM " + table, {}, [&](const sql::Row& row) {
    original.Add(row);
    if (inserted.ok()) inserted = inserts.Add(row);
  }));
  RETURN_IF_ERROR(inserted);
  RETURN_IF_ERROR(inserts.Flush());
  Digest copy;
  RETURN_IF_ERROR(
      to.Scan("SELECT * FROM " + table, {}, [&](const sql::Row& row) { copy.Add(row); }));
  if (copy == original) return copy.rows;
  return absl::DataLossError(fmt::format("the {} rows of the copy differ from the original's {}",
                                         copy.rows, original.rows));
}

}  // namespace

absl::StatusOr<std::vector<CopiedTable>> CopyRows(sql::Connection& from, sql::Connection& to) {
  std::vector<CopiedTable> tables;
  sql::Connection& sqlite = from.engine() == sql::Engine::kSqlite ? from : to;
  RETURN_IF_ERROR(sqlite.Query(
      "SELECT name FROM sqlite_schema WHERE type = 'table' AND name <> 'migrations' AND "
      "name NOT LIKE 'sqlite%' ORDER BY name",
      {}, [&](const sql::Row& row) { tables.push_back({row.Text(0)}); }));
  for (CopiedTable& table : tables) {
    const absl::StatusOr<int64_t> rows = CopyTable(from, to, table.name);
    RETURN_IF_ERROR(Within("table " + table.name, rows.status()));
    table.rows = *rows;
  }
  return tables;
}

}  // namespace secateur::server
