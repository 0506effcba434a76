#include <absl/time/clock.h>

#include "cli/context/operator.h"
#include "cli/output/figures.h"
#include "cli/output/table.h"
#include "common/ledger/times.h"
#include "common/protos/schema.h"
#include "common/rpc/context_file.h"
#include "common/rules/selector.h"
#include "secateur/v1/admin_access.pb.h"

namespace secateur::cli {
namespace {

constexpr std::pair<const char*, v1::Role> kRoles[] = {{"join", v1::ROLE_UNSPECIFIED},
                                                       {"viewer", v1::ROLE_VIEWER},
                                                       {"operator", v1::ROLE_OPERATOR},
                                                       {"admin", v1::ROLE_ADMIN}};

std::string KindOf(const v1::Token& token) {
  for (const auto& [name, role] : kRoles) {
    if (role == token.role()) return name;
  }
  return "?";
}

std::string StateOf(const v1::Token& token) {
  if (token.has_revoke_time()) return "revoked";
  if (token.max_uses() > 0 && token.uses() >= token.max_uses()) return "used up";
  if (!token.has_expire_time()) return "live";
  return rpc::ToTime(token.expire_time()) <= absl::Now()
             ? "expired"
             : "live until " + LocalTime(token.expire_time());
}

void PrintTokens(const v1::ListTokensResponse& response) {
  Table table({{"ID"},
               {"NAME"},
               {"ROLE"},
               {"LABELS"},
               {"USES", Table::kNumber},
               {"CREATED"},
               {"BY"},
               {"STATE"}});
  for (const v1::Token& token : response.tokens()) {
    const std::string limit = token.max_uses() > 0 ? "/" + Thousands(token.max_uses()) : "";
    const std::string scope = token.hosts().empty() ? "" : " of " + token.hosts();
    table.AddRow({token.id(), token.name(), KindOf(token) + scope,
                  FormatLabels({token.labels().begin(), token.labels().end()}),
                  token.role() == v1::ROLE_UNSPECIFIED ? Thousands(token.uses()) + limit : "",
                  LocalTime(token.create_time()), token.creator(), StateOf(token)});
  }
  fmt::print("{}", table.Text());
}

struct CreateFlags {
  std::string name;
  std::string role = "join";
  std::vector<std::string> labels;
  std::optional<std::string> hosts;
  std::string ttl;
  std::optional<int64_t> uses;
  std::string context_file;
};

absl::StatusOr<v1::CreateTokenRequest> CreateRequest(const CreateFlags& flags) {
  v1::CreateTokenRequest request;
  request.set_name(flags.name);
  for (const auto& [name, role] : kRoles) {
    if (name == flags.role) request.set_role(role);
  }
  if (flags.hosts == "") return Invalid("--hosts is empty; leave it out for the whole fleet");
  request.set_hosts(flags.hosts.value_or(""));
  ASSIGN_OR_RETURN(const Labels labels, ParseLabels(flags.labels));
  request.mutable_labels()->insert(labels.begin(), labels.end());
  if (!flags.ttl.empty()) {
    const absl::StatusOr<absl::Duration> ttl = ledger::ParseSpan(flags.ttl);
    RETURN_IF_ERROR(Within("--ttl", ttl.status()));
    request.mutable_ttl()->set_seconds(absl::ToInt64Seconds(*ttl));
  }
  if (flags.uses.value_or(1) < 1) return Invalid("--uses is at least 1; leave it out for no limit");
  request.set_max_uses(flags.uses.value_or(0));
  if (!flags.context_file.empty() && request.role() == v1::ROLE_UNSPECIFIED) {
    return Invalid("--write-context is for an operator's token; add --role");
  }
  return request;
}

absl::Status Create(const CreateFlags& flags, const Operator& server) {
  ASSIGN_OR_RETURN(const v1::CreateTokenRequest request, CreateRequest(flags));
  ASSIGN_OR_RETURN(const rpc::Client client, server.context().Connect());
  ASSIGN_OR_RETURN(const auto response, client.Call<v1::CreateTokenResponse>(request));
  server.Show(response, [](const v1::CreateTokenResponse& made) {
    fmt::print(stderr, "Token {} ({}). It is shown only this once.\n", made.token().id(),
               KindOf(made.token()));
    fmt::print("{}\n", made.secret());
  });
  if (flags.context_file.empty()) return absl::OkStatus();
  rpc::Endpoint endpoint = client.endpoint();
  endpoint.token = response.secret();
  return rpc::WriteContextFile(flags.context_file, endpoint);
}

void DefineCreate(Command command, Operator& server) {
  auto& flags = command.State<CreateFlags>();
  command.Flag("--label", flags.labels, "A label for the hosts that join; may be repeated")
      .ValueName("KEY=VALUE");
  command.Flag("--ttl", flags.ttl, "How long it works, such as 24h (default: until revoked)")
      .ValueName("SPAN");
  command.Flag("--uses", flags.uses, "How many hosts may join with it (default: any number)")
      .ValueName("N");
  command
      .Flag("--role", flags.role,
            "A join token enrols hosts; the other roles are for people and scripts")
      .OneOf({"join", "viewer", "operator", "admin"});
  command.Flag("--hosts", flags.hosts, "Let a viewer see only these, such as team=payments")
      .ValueName("SELECTOR");
  command.Flag("--name", flags.name, "Who holds it; the audit log shows this name")
      .ValueName("NAME");
  command
      .Flag("--write-context", flags.context_file, "Also write a file for its holder's --context")
      .ValueName("FILE");
  server.Declare(command);
  command.Example("secateur tokens create --label env=dev --ttl 90d");
  command.OnRun([&] { return Create(flags, server); });
}

void DefineRevoke(Command command, Operator& server) {
  auto& request = command.State<v1::RevokeTokenRequest>();
  command.Flag("TOKEN", *request.mutable_token(), "Its id or name, or the token itself")
      .Required()
      .ValueName("");
  server.Declare(command);
  command.OnRun([&] {
    return server.Ask<v1::RevokeTokenResponse>(request, [](const v1::RevokeTokenResponse& done) {
      fmt::print("Revoked token {}.{}\n", done.token().id(),
                 done.token().uses() > 0 ? " Hosts that joined with it stay." : "");
    });
  });
}

void Define(Command command) {
  Operator& server = Operator::Of(command);
  command.OnRun(
      [&] { return server.Ask<v1::ListTokensResponse>(v1::ListTokensRequest(), PrintTokens); });
  DefineCreate(command.Subcommand("create", "Print a new token"), server);
  DefineRevoke(command.Subcommand("revoke", "Stop a token from working"), server);
}

const Registration kTokens("tokens", "Show, create and revoke the tokens of hosts and operators",
                           Define);

}  // namespace
}  // namespace secateur::cli
