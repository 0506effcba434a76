#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "common/base/status.h"
#include "common/protos/schema.h"
#include "common/sql/connection.h"

namespace secateur::server {

// The first column of each row, as a message.
template <typename Message>
absl::StatusOr<std::vector<Message>> QueryMessages(sql::Connection& db, std::string_view sql,
                                                   sql::Values values = {}) {
  std::vector<Message> messages;
  absl::Status parsed;
  RETURN_IF_ERROR(db.Query(sql, values, [&](const sql::Row& row) {
    parsed.Update(rpc::Parse(row.View(0), messages.emplace_back()));
  }));
  RETURN_IF_ERROR(parsed);
  return messages;
}

// The same for a query with at most one row.
template <typename Message>
absl::StatusOr<std::optional<Message>> QueryMessage(sql::Connection& db, std::string_view sql,
                                                    sql::Values values = {}) {
  ASSIGN_OR_RETURN(std::vector<Message> messages, QueryMessages<Message>(db, sql, values));
  if (messages.empty()) return std::nullopt;
  return std::move(messages.front());
}

}  // namespace secateur::server
