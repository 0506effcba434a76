#include "server/fleet/enrolment.h"

#include <absl/strings/ascii.h>

#include "common/base/status.h"
#include "common/protos/schema.h"
#include "server/store/access.h"

namespace secateur::server {
namespace {

constexpr size_t kMaxHostnameBytes = 200;

absl::Status Revoked(const Host& host) {
  return absl::PermissionDeniedError(fmt::format(
      "host {} was revoked; to join again it needs a new token and an empty data folder",
      host.name));
}

absl::StatusOr<Host> Join(sql::Connection& db, Host host, const std::string& secret,
                          absl::Time now) {
  absl::StatusOr<v1::Token> token = ProveToken(db, secret, now);
  if (absl::IsUnauthenticated(token.status())) {
    return absl::PermissionDeniedError(token.status().message());
  }
  RETURN_IF_ERROR(token.status());
  if (token->role() != v1::ROLE_UNSPECIFIED) {
    return absl::PermissionDeniedError(
        "an operator's token cannot enrol a host; `secateur tokens create` makes a join token");
  }
  if (token->max_uses() > 0 && token->uses() >= token->max_uses()) {
    return absl::PermissionDeniedError(
        "the token is used up; an admin can make another with `secateur tokens create`");
  }
  ASSIGN_OR_RETURN(const bool barred, IsBarred(db, token->id(), host.hostname));
  if (barred) {
    return absl::PermissionDeniedError(
        fmt::format("host {} was revoked, and needs a new token", host.hostname));
  }
  token->set_uses(token->uses() + 1);
  RETURN_IF_ERROR(UpdateToken(db, *token));
  host.token_id = token->id();
  ASSIGN_OR_RETURN(
      host, AddHost(db, host, {.token = {token->labels().begin(), token->labels().end()}}, now));
  RETURN_IF_ERROR(AddAuditEntry(db, now, "token:" + token->id(), "host.enroll", host.name, ""));
  return host;
}

absl::StatusOr<Host> Split(sql::Connection& db, Host host, const pki::HostCertificate& caller,
                           absl::Time now) {
  ASSIGN_OR_RETURN(const Host original, AdmitHost(db, caller, host.hostname, now));
  ASSIGN_OR_RETURN(const std::vector<std::string> clones, ClonesOf(db, original));
  if (clones.size() >= Enrolment::kMaxClones) {
    return absl::PermissionDeniedError(fmt::format(
        "{} copies of host {} have joined, which is the limit; make the image before its agent "
        "enrols",
        clones.size(), original.name));
  }
  ASSIGN_OR_RETURN(const LabelSources labels, GetLabelSources(db, original));
  host.token_id = original.token_id;
  host.cloned_from = original.cloned_from.empty() ? original.name : original.cloned_from;
  ASSIGN_OR_RETURN(host, AddHost(db, host, labels, now));
  RETURN_IF_ERROR(AddAuditEntry(db, now, "host:" + original.name, "host.clone", host.name,
                                "a copy of the disk of " + original.name));
  return host;
}

}  // namespace

absl::StatusOr<v1::EnrollResponse> Enrolment::Enroll(
    const v1::EnrollRequest& request, const std::optional<pki::HostCertificate>& caller) const {
  const absl::Time now = clock_();
  Host host{.hostname = PlainHostname(request.hostname()), .ephemeral = request.ephemeral()};
  ASSIGN_OR_RETURN(host.id, pki::HostIdOf(request.certificate_request()));
  bool known = false;
  const auto look_up = [&](sql::Connection& db) -> absl::Status {
    ASSIGN_OR_RETURN(const std::optional<Host> found, FindHost(db, host.id));
    known = found && found->id == host.id;
    if (known) host = *found;
    return host.revoked ? Revoked(host) : absl::OkStatus();
  };
  // A renewal changes nothing, so it holds up no writer.
  RETURN_IF_ERROR(database_.Read(look_up));
  if (!known) {
    RETURN_IF_ERROR(database_.Write([&](sql::Connection& db) -> absl::Status {
      RETURN_IF_ERROR(look_up(db));
      if (known) return absl::OkStatus();
      ASSIGN_OR_RETURN(
          host, caller ? Split(db, host, *caller, now) : Join(db, host, request.secret(), now));
      return absl::OkStatus();
    }));
  }

  v1::EnrollResponse response;
  ASSIGN_OR_RETURN(*response.mutable_certificate(),
                   authority_.IssueHost(request.certificate_request(),
                                        {.host_id = host.id,
                                         .token_id = host.token_id,
                                         .issue_time = now,
                                         .expire_time = now + certificate_lifetime_}));
  return response;
}

absl::StatusOr<Host> AdmitHost(sql::Connection& db, const pki::HostCertificate& certificate,
                               const std::string& hostname, absl::Time now) {
  // TLS checked this once, but a connection can outlive its certificate.
  if (now >= certificate.expire_time) {
    return absl::UnauthenticatedError("the host's certificate has expired");
  }
  ASSIGN_OR_RETURN(const std::optional<Host> known, FindHost(db, certificate.host_id));
  if (known && known->id == certificate.host_id) {
    if (known->revoked) return Revoked(*known);
    return *known;
  }
  ASSIGN_OR_RETURN(const std::optional<v1::Token> token, FindToken(db, certificate.token_id));
  if (!token) {
    // A backup lacks only hosts that joined after it. An older one belongs to a lost database,
    // which may have revoked it.
    ASSIGN_OR_RETURN(const std::vector<v1::Token> tokens, AllTokens(db));
    if (tokens.empty() || certificate.issue_time < rpc::ToTime(tokens.front().create_time())) {
      return absl::PermissionDeniedError(
          "the server's database is newer than this host, and lacks it; restore the fleet's "
          "database from a backup");
    }
  }
  LabelSources labels;
  if (token) labels.token = {token->labels().begin(), token->labels().end()};
  ASSIGN_OR_RETURN(Host host, AddHost(db,
                                      {.id = certificate.host_id,
                                       .hostname = PlainHostname(hostname),
                                       .token_id = certificate.token_id},
                                      labels, certificate.issue_time));
  RETURN_IF_ERROR(AddAuditEntry(db, now, "host:" + host.name, "host.return", host.name,
                                "it has a certificate, but was not in the database"));
  return host;
}

std::string PlainHostname(std::string_view hostname) {
  std::string plain(hostname.substr(0, kMaxHostnameBytes));
  for (char& c : plain) {
    if (!absl::ascii_isalnum(c) && c != '.' && c != '_') c = '-';
  }
  return plain.empty() ? "unnamed" : plain;
}

}  // namespace secateur::server
