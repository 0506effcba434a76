#include "common/sql/connection.h"

#include "common/base/status.h"

namespace secateur::sql {

absl::Status Connection::Scan(std::string_view sql, Values values, Visit visit) {
  return Query(sql, values, visit);
}

absl::Status Connection::Execute(std::string_view sql, Values values) {
  return Query(sql, values, [](const Row&) {});
}

absl::StatusOr<std::optional<int64_t>> Connection::QueryInt(std::string_view sql, Values values) {
  std::optional<int64_t> first;
  RETURN_IF_ERROR(Query(sql, values, [&](const Row& row) {
    if (!first) first = row.Int(0);
  }));
  return first;
}

absl::StatusOr<std::optional<std::string>> Connection::QueryText(std::string_view sql,
                                                                 Values values) {
  std::optional<std::string> first;
  RETURN_IF_ERROR(Query(sql, values, [&](const Row& row) {
    if (!first) first = row.Text(0);
  }));
  return first;
}

absl::Status Connection::WriteRow(std::string_view sql, Values values) {
  return Execute(sql, values);
}

void Connection::Expect(std::string_view, Values) {}

absl::Status Connection::Exclude() { return absl::OkStatus(); }

absl::Status Connection::End(bool commit) {
  return Query(commit ? "COMMIT" : "ROLLBACK", {}, [](const Row&) {});
}

absl::Status Connection::CopyTo(const std::string&) {
  return absl::UnimplementedError("only a SQLite database is a file");
}

}  // namespace secateur::sql
