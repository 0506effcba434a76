#include "common/sql/postgres_dialect.h"

#include <algorithm>

#include <absl/strings/ascii.h>
#include <fmt/format.h>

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

// Gives each parameter as `prefix` and its number, and each other token as `rewrite` does.
std::string Rewritten(std::string_view sql, std::string_view prefix, auto rewrite) {
  std::string rewritten;
  int parameters = 0;
  while (!sql.empty()) {
    const std::string_view token = sql.substr(0, TokenLength(sql));
    sql.remove_prefix(token.size());
    if (token.starts_with('?')) {
      rewritten += prefix;
      rewritten += token.size() > 1 ? std::string(token.substr(1)) : std::to_string(++parameters);
    } else {
      rewritten += rewrite(token);
    }
  }
  return rewritten;
}

}  // namespace

std::string ToPostgres(std::string_view sql) {
  return Rewritten(sql, "$", [](std::string_view token) -> std::string_view {
    if (token == "BLOB") return "BYTEA";
    if (token == "TEXT") return R"(TEXT COLLATE "C")";
    return token == kWithoutRowid ? "" : token;
  });
}

std::string ForEachOfArrays(std::string_view sql, size_t count) {
  std::string arrays;
  std::string names;
  for (size_t i = 1; i <= count; ++i) {
    arrays += fmt::format("{}?{}", i == 1 ? "" : ", ", i);
    names += fmt::format("p{}, ", i);
  }
  const std::string from =
      fmt::format(" FROM unnest({}) WITH ORDINALITY AS runs ({}run)", arrays, names);
  std::string each = Rewritten(sql, "runs.p", [](std::string_view token) { return token; });
  if (sql.starts_with("SELECT")) {
    // The OFFSET keeps the planner to one look-up for each, whatever it believes of the table.
    return fmt::format("SELECT found.*, run{}, LATERAL ({} OFFSET 0) AS found", from, each);
  }
  if (sql.starts_with("UPDATE")) return each.insert(each.rfind(" WHERE "), from);
  constexpr std::string_view kValues = "VALUES (";
  const size_t values = each.find(kValues);
  each.replace(each.find(')', values), 1, from);
  return each.replace(values, kValues.size(), "SELECT ");
}

}  // namespace secateur::sql
