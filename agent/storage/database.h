#pragma once

#include <memory>
#include <string>

#include "common/sql/database.h"

namespace secateur::agent {

// Opens `data_folder`/agent.db, making both if need be, and runs migrations/agent on it.
// DATA_LOSS if the file is corrupt.
absl::StatusOr<std::unique_ptr<sql::Database>> OpenAgentDatabase(const std::string& data_folder);

// Whether a database's failure may end by itself, as that of a full disk does.
bool MayPass(const absl::Status& failure);

}  // namespace secateur::agent
