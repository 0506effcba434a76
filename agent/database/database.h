#pragma once

#include <memory>
#include <string>

#include "common/sql/database.h"

namespace secateur::agent {

// Opens `data_folder`/agent.db, making both if need be, and runs migrations/agent on it.
// DATA_LOSS if the file is corrupt.
absl::StatusOr<std::unique_ptr<sql::Database>> OpenAgentDatabase(const std::string& data_folder);

}  // namespace secateur::agent
