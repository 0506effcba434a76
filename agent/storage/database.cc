#include "agent/storage/database.h"

#include "common/base/status.h"
#include "common/sql/migrate.h"
#include "common/sql/sqlite.h"
#include "common/system/files.h"

namespace secateur::agent {

std::span<const EmbeddedFile> Migrations();

absl::StatusOr<std::unique_ptr<sql::Database>> OpenAgentDatabase(const std::string& data_folder) {
  RETURN_IF_ERROR(MakePrivateFolder(data_folder));
  std::unique_ptr<sql::Database> database = sql::OpenSqlite(data_folder + "/agent.db");
  RETURN_IF_ERROR(sql::Migrate(*database, Migrations()));
  return database;
}

bool MayPass(const absl::Status& failure) {
  return absl::IsResourceExhausted(failure) || absl::IsUnavailable(failure);
}

}  // namespace secateur::agent
