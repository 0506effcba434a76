#pragma once

#include <span>

#include "common/sql/connection.h"
#include "secateur/v1/list_edit.pb.h"

namespace secateur::server {

// Gives each revision of one list its parent, its differences from that, and its state.
absl::Status Annotate(sql::Connection& db, std::span<v1::ListRevision> revisions);

}  // namespace secateur::server
