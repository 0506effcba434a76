#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <absl/time/time.h>

#include "common/pki/token.h"
#include "common/sql/connection.h"
#include "secateur/v1/admin_access.pb.h"

// Tokens and the audit log.
namespace secateur::server {

// Gives `token` its id and creation time, stores it, and returns its secret.
absl::StatusOr<std::string> AddToken(sql::Connection& db, v1::Token& token, absl::Time now,
                                     std::string secret = pki::MakeSecret());
absl::Status UpdateToken(sql::Connection& db, const v1::Token& token);
absl::Status DeleteToken(sql::Connection& db, std::string_view id);
absl::StatusOr<std::optional<v1::Token>> FindToken(sql::Connection& db, std::string_view id);
// Oldest first.
absl::StatusOr<std::vector<v1::Token>> AllTokens(sql::Connection& db);

// Neither revoked nor expired.
bool IsLive(const v1::Token& token, absl::Time now);

// The live token whose secret this is, or UNAUTHENTICATED with the reason.
absl::StatusOr<v1::Token> ProveToken(sql::Connection& db, std::string_view secret, absl::Time now);

absl::Status AddAuditEntry(sql::Connection& db, absl::Time now, std::string_view actor,
                           std::string_view action, std::string_view subject,
                           std::string_view detail);

// At most `limit` of those below the id `below` that pass the filter's fields, newest first.
absl::StatusOr<std::vector<v1::AuditEntry>> AuditEntries(sql::Connection& db,
                                                         const v1::ListAuditEntriesRequest& filter,
                                                         int64_t below, int64_t limit);

}  // namespace secateur::server
