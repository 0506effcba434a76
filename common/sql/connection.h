#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

// What a database engine has to provide. Write SQL in the subset that SQLite and PostgreSQL share:
// BIGINT, TEXT and BLOB columns, `?` or `?N` parameters, ON CONFLICT and RETURNING. A driver
// translates those, and WITHOUT ROWID, where its engine spells them otherwise.
namespace secateur::sql {

struct Blob {
  std::string_view bytes;
};

// A statement's parameter. It borrows its text, so make it in the call that uses it.
struct Value {
  // NOLINTBEGIN(google-explicit-constructor): parameters are written as a braced list.
  Value(std::nullopt_t) {}
  Value(std::integral auto number) : held(static_cast<int64_t>(number)) {}
  Value(const char* text) : held(std::string_view(text)) {}
  Value(std::string_view text) : held(text) {}
  Value(const std::string& text) : held(std::string_view(text)) {}
  Value(Blob blob) : held(blob) {}
  // NOLINTEND(google-explicit-constructor)

  std::variant<std::monostate, int64_t, std::string_view, Blob> held;
};

using Values = std::initializer_list<Value>;

// One row of a result, valid while it is being visited. Columns count from 0; NULL reads as 0 or
// "".
class Row {
 public:
  virtual int64_t Int(int column) const = 0;
  // TEXT or BLOB.
  virtual std::string_view View(int column) const = 0;
  std::string Text(int column) const { return std::string(View(column)); }

 protected:
  ~Row() = default;
};

// For one thread at a time. Statements are prepared once and kept, so never paste values into one.
// Failures are RESOURCE_EXHAUSTED (disk full), DATA_LOSS (corrupt), ALREADY_EXISTS (a constraint),
// UNAVAILABLE (locked, or an I/O error) or INTERNAL (bad SQL).
class Connection {
 public:
  enum class Access { kRead, kWrite };

  virtual ~Connection() = default;

  // `visit` may run other statements, but not this same one.
  virtual absl::Status Query(std::string_view sql, Values values,
                             absl::FunctionRef<void(const Row&)> visit) = 0;
  absl::Status Execute(std::string_view sql, Values values = {});
  // The first column of the first row, if there is a row.
  absl::StatusOr<std::optional<int64_t>> QueryInt(std::string_view sql, Values values = {});
  absl::StatusOr<std::optional<std::string>> QueryText(std::string_view sql, Values values = {});

  // Several statements, without parameters.
  virtual absl::Status RunScript(std::string_view script) = 0;

  // A reader sees one snapshot. A writer excludes every other writer, in any process.
  virtual absl::Status Begin(Access access) = 0;

  // Writes a consistent copy of the database to a new file, outside any transaction.
  virtual absl::Status CopyTo(const std::string& path) = 0;
};

}  // namespace secateur::sql
