#include "server/store/revocations.h"

#include <algorithm>
#include <iterator>
#include <set>
#include <sstream>

#include "common/base/status.h"
#include "common/base/text.h"
#include "common/protos/schema.h"
#include "common/system/files.h"
#include "common/system/log.h"
#include "server/store/access.h"
#include "server/store/hosts.h"

namespace secateur::server {
namespace {

// Each is "token ID" or "host ID HOSTNAME TOKEN-ID".
using Lines = std::set<std::string>;

constexpr const char* kActor = "server";
constexpr const char* kReason = "it was revoked before the database was restored from a backup";

absl::StatusOr<Lines> Noted(const std::string& path) {
  const absl::StatusOr<std::string> text = ReadFile(path);
  if (!absl::IsNotFound(text.status())) RETURN_IF_ERROR(text.status());
  Lines lines;
  std::istringstream file(text.value_or(""));
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with("token ") || line.starts_with("host ")) lines.emplace(Trim(line));
  }
  return lines;
}

absl::Status AddStored(sql::Connection& db, Lines& lines) {
  ASSIGN_OR_RETURN(const std::vector<v1::Token> tokens, AllTokens(db));
  for (const v1::Token& token : tokens) {
    if (token.has_revoke_time()) lines.insert("token " + token.id());
  }
  return db.Query(
      "SELECT id, hostname, token_id FROM hosts WHERE revoked = 1", {}, [&](const sql::Row& row) {
        lines.insert(fmt::format("host {} {} {}", row.View(0), row.View(1), row.View(2)));
      });
}

absl::Status RevokeToken(sql::Connection& db, const std::string& id, absl::Time now) {
  ASSIGN_OR_RETURN(std::optional<v1::Token> token, FindToken(db, id));
  if (!token) {
    // Stored with no secret, so that replicas never derive that admin token again.
    token.emplace().set_id(id);
    *token->mutable_create_time() = rpc::ToTimestamp(now);
    RETURN_IF_ERROR(db.Execute("INSERT INTO tokens VALUES (?, '', ?)", {id, sql::Blob{""}}));
  }
  if (token->has_revoke_time()) return absl::OkStatus();
  *token->mutable_revoke_time() = rpc::ToTimestamp(now);
  RETURN_IF_ERROR(UpdateToken(db, *token));
  log::Warning("revoked token {} again: {}", id, kReason);
  return AddAuditEntry(db, now, kActor, "token.revoke", id, kReason);
}

absl::Status RevokeHost(sql::Connection& db, const Host& noted, absl::Time now) {
  ASSIGN_OR_RETURN(std::optional<Host> host, FindHost(db, noted.id));
  // One that the database lacks would be let in by its certificate.
  if (!host || host->id != noted.id) {
    ASSIGN_OR_RETURN(host, AddHost(db, noted, {}, now));
  }
  if (host->revoked) return absl::OkStatus();
  RETURN_IF_ERROR(MarkRevoked(db, *host));
  log::Warning("revoked host {} again: {}", host->name, kReason);
  return AddAuditEntry(db, now, kActor, "host.revoke", host->name, kReason);
}

absl::Status Revoke(sql::Connection& db, const std::string& line, absl::Time now) {
  std::istringstream fields(line);
  std::string kind;
  Host host;
  fields >> kind >> host.id >> host.hostname >> host.token_id;
  if (kind == "token") return RevokeToken(db, host.id, now);
  return host.token_id.empty() ? absl::OkStatus() : RevokeHost(db, host, now);
}

}  // namespace

std::string RevocationsPath(const std::string& data_folder) { return data_folder + "/revoked"; }

absl::Status KeepRevocations(sql::Database& database, const std::string& data_folder,
                             absl::Time now) {
  const std::string path = RevocationsPath(data_folder);
  ASSIGN_OR_RETURN(const Lines noted, Noted(path));
  Lines stored;
  RETURN_IF_ERROR(database.Read([&](sql::Connection& db) { return AddStored(db, stored); }));

  std::vector<std::string> forgotten;
  std::ranges::set_difference(noted, stored, std::back_inserter(forgotten));
  if (!forgotten.empty()) {
    RETURN_IF_ERROR(database.Write([&](sql::Connection& db) -> absl::Status {
      for (const std::string& line : forgotten) RETURN_IF_ERROR(Revoke(db, line, now));
      return absl::OkStatus();
    }));
  }
  if (std::ranges::includes(noted, stored)) return absl::OkStatus();
  stored.insert(forgotten.begin(), forgotten.end());
  return WriteFile(path, Join(std::vector<std::string>(stored.begin(), stored.end()), "\n") + "\n");
}

}  // namespace secateur::server
