#pragma once

#include <cstdint>
#include <string>

#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include "agent/accounting/books.h"
#include "common/sql/connection.h"

// The accounts' tables in the agent's database. Each call runs in its caller's transaction.
namespace secateur::agent {

// Each is empty if none is stored.
absl::StatusOr<v1::AccountState> LoadAccountState(sql::Connection& connection);
absl::StatusOr<v1::ConversationMemory> LoadMemory(sql::Connection& connection,
                                                  const std::string& session);

absl::Status StoreChanges(sql::Connection& connection, const Changes& changes);

// Drops minute rows after 31 days, and sessions after 31 idle days or beyond the latest 200,000.
absl::Status DropOldAccounts(sql::Connection& connection, absl::Time now);

absl::StatusOr<v1::Sessions> ReadSessions(sql::Connection& connection, int64_t limit,
                                          int64_t offset);
absl::StatusOr<v1::UsageAnswer> ReadUsage(sql::Connection& connection, const v1::UsageQuery& query,
                                          absl::Time now);

}  // namespace secateur::agent
