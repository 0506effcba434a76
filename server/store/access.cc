#include "server/store/access.h"

#include <algorithm>

#include "common/base/text.h"
#include "common/pki/secrets.h"
#include "common/pki/token.h"
#include "server/store/messages.h"

namespace secateur::server {

absl::StatusOr<std::string> AddToken(sql::Connection& db, v1::Token& token, absl::Time now,
                                     std::string secret) {
  token.set_id(std::string(pki::TokenIdOf(secret)));
  *token.mutable_create_time() = rpc::ToTimestamp(now);
  RETURN_IF_ERROR(
      db.Execute("INSERT INTO tokens VALUES (?, ?, ?)",
                 {token.id(), pki::Sha256(secret), sql::Blob{token.SerializeAsString()}}));
  return secret;
}

absl::Status UpdateToken(sql::Connection& db, const v1::Token& token) {
  return db.Execute("UPDATE tokens SET body = ? WHERE id = ?",
                    {sql::Blob{token.SerializeAsString()}, token.id()});
}

absl::Status DeleteToken(sql::Connection& db, std::string_view id) {
  return db.Execute("DELETE FROM tokens WHERE id = ?", {id});
}

absl::StatusOr<std::optional<v1::Token>> FindToken(sql::Connection& db, std::string_view id) {
  return QueryMessage<v1::Token>(db, "SELECT body FROM tokens WHERE id = ?", {id});
}

absl::StatusOr<std::vector<v1::Token>> AllTokens(sql::Connection& db) {
  ASSIGN_OR_RETURN(std::vector<v1::Token> tokens,
                   QueryMessages<v1::Token>(db, "SELECT body FROM tokens"));
  std::ranges::stable_sort(tokens, {},
                           [](const v1::Token& token) { return token.create_time().seconds(); });
  return tokens;
}

bool IsLive(const v1::Token& token, absl::Time now) {
  return !token.has_revoke_time() &&
         (!token.has_expire_time() || now < rpc::ToTime(token.expire_time()));
}

absl::StatusOr<v1::Token> ProveToken(sql::Connection& db, std::string_view secret, absl::Time now) {
  if (secret.empty()) return absl::UnauthenticatedError("no token was given");
  const std::string id = rpc::AsText(Printable(pki::TokenIdOf(secret)), std::string::npos);
  // Timing the comparison of two hashes tells nothing about the secret.
  ASSIGN_OR_RETURN(std::optional<v1::Token> token,
                   QueryMessage<v1::Token>(db, "SELECT body FROM tokens WHERE id = ? AND hash = ?",
                                           {id, pki::Sha256(secret)}));
  if (token && IsLive(*token, now)) return *std::move(token);
  const char* reason = !token                     ? "is not one of this server's"
                       : token->has_revoke_time() ? "was revoked"
                                                  : "has expired";
  const char* remedy = token && token->signed_on()
                           ? "sign in again, or run `secateur login`"
                           : "an admin can make another with `secateur tokens create`";
  return absl::UnauthenticatedError(fmt::format("the token {}; {}", reason, remedy));
}

absl::Status AddAuditEntry(sql::Connection& db, absl::Time now, std::string_view actor,
                           std::string_view action, std::string_view subject,
                           std::string_view detail) {
  return db.Execute(
      "INSERT INTO audit_log VALUES ((SELECT COALESCE(MAX(id), 0) + 1 FROM audit_log), ?, ?, ?, ?, "
      "?)",
      {absl::ToUnixSeconds(now), actor, action, subject, detail});
}

absl::StatusOr<std::vector<v1::AuditEntry>> AuditEntries(sql::Connection& db,
                                                         const v1::ListAuditEntriesRequest& filter,
                                                         int64_t below, int64_t limit) {
  std::vector<v1::AuditEntry> entries;
  RETURN_IF_ERROR(db.Query(
      "SELECT id, time, actor, action, subject, detail FROM audit_log WHERE id < ?1 AND "
      "?2 IN ('', actor) AND SUBSTR(action, 1, LENGTH(?3)) = ?3 AND ?4 IN ('', subject) "
      "ORDER BY id DESC LIMIT ?5",
      {below, filter.actor(), filter.action(), filter.subject(), limit}, [&](const sql::Row& row) {
        v1::AuditEntry& entry = entries.emplace_back();
        entry.set_id(row.Int(0));
        entry.mutable_time()->set_seconds(row.Int(1));
        entry.set_actor(row.Text(2));
        entry.set_action(row.Text(3));
        entry.set_subject(row.Text(4));
        entry.set_detail(row.Text(5));
      }));
  return entries;
}

}  // namespace secateur::server
