#include "common/sql/postgres_dialect.h"

#include <algorithm>

#include <absl/strings/ascii.h>

namespace secateur::sql {
namespace {

constexpr std::string_view kWithoutRowid = "WITHOUT ROWID";

bool IsWordPart(char c) { return absl::ascii_isalnum(c) || c == '_'; }

size_t TokenLength(std::string_view sql) {
  if (sql.starts_with("--")) return std::min(sql.find('\n'), sql.size());
  if (sql.starts_with('\'')) return std::min(sql.find('\'', 1), sql.size() - 1) + 1;
  if (sql.starts_with(kWithoutRowid)) return kWithoutRowid.size();
  if (sql.front() != '?' && !IsWordPart(sql.front())) return 1;
  return std::find_if_not(sql.begin() + 1, sql.end(), IsWordPart) - sql.begin();
}

}  // namespace

std::string ToPostgres(std::string_view sql) {
  std::string translated;
  int parameters = 0;
  while (!sql.empty()) {
    const std::string_view token = sql.substr(0, TokenLength(sql));
    sql.remove_prefix(token.size());
    if (token.starts_with('?')) {
      translated += '$';
      translated += token.size() > 1 ? std::string(token.substr(1)) : std::to_string(++parameters);
    } else if (token == "BLOB") {
      translated += "BYTEA";
    } else if (token == "TEXT") {
      translated += R"(TEXT COLLATE "C")";
    } else if (token != kWithoutRowid) {
      translated += token;
    }
  }
  return translated;
}

}  // namespace secateur::sql
