#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>
#include <absl/types/span.h>

// What a database engine has to provide. Write SQL in the subset that SQLite and PostgreSQL share:
// BIGINT, TEXT and BLOB columns, `?` or `?N` parameters, ON CONFLICT and RETURNING. A driver
// translates those, and WITHOUT ROWID, where its engine spells them otherwise.
namespace secateur::sql {

enum class Engine { kSqlite, kPostgres };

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

using Values = absl::Span<const Value>;

// One row of a result, valid while it is being visited. Columns count from 0; NULL reads as 0 or
// "".
class Row {
 public:
  virtual int64_t Int(int column) const = 0;
  // TEXT or BLOB.
  virtual std::string_view View(int column) const = 0;
  std::string Text(int column) const { return std::string(View(column)); }

  virtual int columns() const = 0;
  // With its own type, for whoever does not know the table.
  virtual Value At(int column) const = 0;

 protected:
  ~Row() = default;
};

// For one thread at a time. Statements are prepared once and kept, so never paste values into one.
// Failures are RESOURCE_EXHAUSTED (disk full), DATA_LOSS (corrupt), ALREADY_EXISTS (a constraint),
// INVALID_ARGUMENT (text that the engine cannot hold), UNAVAILABLE (locked, away, or an I/O error)
// or INTERNAL (bad SQL). After one, give the transaction up.
class Connection {
 public:
  enum class Access {
    // Sees one snapshot.
    kRead,
    // Excludes every other writer, in any process.
    kWrite,
    // Excludes kWrite, and may run alongside others of its kind. Each must keep to rows that no
    // other touches, until it has called Exclude.
    kWriteAlongside,
  };
  using Visit = absl::FunctionRef<void(const Row&)>;

  virtual ~Connection() = default;

  virtual Engine engine() const = 0;

  // `visit` may run other statements, but not this same one.
  virtual absl::Status Query(std::string_view sql, Values values, Visit visit) = 0;
  // The same for a result that may not fit in memory.
  virtual absl::Status Scan(std::string_view sql, Values values, Visit visit);
  // The first column of the first row, if there is a row.
  absl::StatusOr<std::optional<int64_t>> QueryInt(std::string_view sql, Values values = {});
  absl::StatusOr<std::optional<std::string>> QueryText(std::string_view sql, Values values = {});

  // Later statements see its effect, but it need not wait for a remote engine: its failure may come
  // from a later call, or from End.
  virtual absl::Status Execute(std::string_view sql, Values values = {});

  // Execute for a statement that writes one row, by its key: an INSERT whose VALUES are parameters
  // alone, or an UPDATE without a subquery. A remote engine does many such in one statement, and in
  // any order. So between two writes of one row, read it with an Expect or a Query of its own.
  virtual absl::Status WriteRow(std::string_view sql, Values values);

  // Lets a remote engine answer many SELECTs in one statement. The next Query in this transaction
  // with the same text and values may get the answer as of now.
  virtual void Expect(std::string_view sql, Values values);

  // Several statements, without parameters.
  virtual absl::Status RunScript(std::string_view script) = 0;

  virtual absl::Status Begin(Access access) = 0;
  // From here to its end, this is the only kWriteAlongside transaction that has called Exclude.
  virtual absl::Status Exclude();
  // Commits or rolls back.
  absl::Status End(bool commit);

  // Whether a failure was that of the connection itself, so that a new one may work.
  virtual bool lost() const { return false; }

  // Writes a consistent copy of a SQLite database to a new file, outside any transaction.
  virtual absl::Status CopyTo(const std::string& path);
};

}  // namespace secateur::sql
