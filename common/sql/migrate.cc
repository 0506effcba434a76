#include "common/sql/migrate.h"

#include <set>
#include <vector>

#include "common/base/status.h"

namespace secateur::sql {
namespace {

absl::StatusOr<std::vector<EmbeddedFile>> Pending(Connection& connection,
                                                  std::span<const EmbeddedFile> migrations) {
  RETURN_IF_ERROR(
      connection.Execute("CREATE TABLE IF NOT EXISTS migrations (name TEXT PRIMARY KEY)"));
  std::set<std::string> applied;
  RETURN_IF_ERROR(connection.Query("SELECT name FROM migrations", {},
                                   [&](const Row& row) { applied.insert(row.Text(0)); }));
  std::vector<EmbeddedFile> pending;
  for (const EmbeddedFile& migration : migrations) {
    if (applied.erase(std::string(migration.name)) == 0) pending.push_back(migration);
  }
  if (applied.empty()) return pending;
  return absl::FailedPreconditionError(
      fmt::format("a newer secateur wrote this database (it has migration {}); run that version, "
                  "or restore a backup from before the upgrade",
                  *applied.rbegin()));
}

}  // namespace

absl::Status Migrate(Database& database, std::span<const EmbeddedFile> migrations,
                     const std::function<absl::Status()>& before_upgrade) {
  return database.Write([&](Connection& connection) -> absl::Status {
    ASSIGN_OR_RETURN(const std::vector<EmbeddedFile> pending, Pending(connection, migrations));
    if (before_upgrade && !pending.empty() && pending.size() < migrations.size()) {
      RETURN_IF_ERROR(before_upgrade());
    }
    for (const EmbeddedFile& migration : pending) {
      RETURN_IF_ERROR(Within(migration.name, connection.RunScript(migration.contents)));
      RETURN_IF_ERROR(connection.Execute("INSERT INTO migrations VALUES (?)", {migration.name}));
    }
    return absl::OkStatus();
  });
}

}  // namespace secateur::sql
