#include <iostream>

#include <absl/time/clock.h>
#include <unistd.h>

#include "cli/context/operator.h"
#include "cli/hosts/names.h"
#include "common/base/numbers.h"
#include "common/protos/schema.h"
#include "secateur/v1/admin_access.pb.h"
#include "secateur/v1/admin_hosts.pb.h"

namespace secateur::cli {
namespace {

struct RevokeFlags {
  std::string host;
  bool keep_token = false;
  bool yes = false;
};

bool AdmitsMore(const v1::Token& token) {
  return !token.has_revoke_time() && (token.max_uses() == 0 || token.uses() < token.max_uses()) &&
         (!token.has_expire_time() || rpc::ToTime(token.expire_time()) > absl::Now());
}

// A script is asked only if other hosts are known to use the token.
absl::Status ConfirmTokenGoes(const Context& context, const std::string& name) {
  v1::GetHostRequest request;
  request.set_host(name);
  ASSIGN_OR_RETURN(const auto found, context.Call<v1::GetHostResponse>(request));
  ASSIGN_OR_RETURN(const auto all, context.Call<v1::ListTokensResponse>(v1::ListTokensRequest()));
  for (const v1::Token& token : all.tokens()) {
    if (token.id() != found.host().token() || !AdmitsMore(token)) continue;
    if (token.uses() < 2 && isatty(STDIN_FILENO) == 0) break;
    fmt::print(stderr,
               "This also revokes the join token {}, which {} joined with, since {} could come "
               "back on it.\n"
               "The others stay, but no new host can join with it. Revoke both? [y/N] ",
               token.id(), Counted(token.uses(), "host"), found.host().name());
    std::string answer;
    if (!std::getline(std::cin, answer)) fmt::print(stderr, "\n");
    if (answer = Lowercase(Trim(answer)); answer == "y" || answer == "yes") break;
    return absl::FailedPreconditionError(
        "nothing was revoked. --yes revokes both, and --keep-token the host alone; for a machine "
        "that is simply gone, use `secateur agents forget`");
  }
  return absl::OkStatus();
}

void PrintRevocation(const v1::RevokeHostResponse& response) {
  fmt::print("Revoked host {}.\n", response.name());
  if (!response.revoked_token().empty()) {
    fmt::print(
        "Revoked its join token {} too, since the host could come back on it. Other hosts stay; "
        "new ones need another from `secateur tokens create`.\n",
        response.revoked_token());
  }
  if (!response.clones().empty()) {
    fmt::print("Not revoked: {} from the same disk image ({}).\n",
               Counted(response.clones_size(), "host"), SomeNames(response.clones()));
  }
}

void DefineRevoke(Command command) {
  auto& flags = command.State<RevokeFlags>();
  command.Flag("HOST", flags.host, "Its name or id").Required().ValueName("");
  command.Flag("--keep-token", flags.keep_token,
               "Let other hosts go on joining with the token that this one used");
  command.Flag("--yes", flags.yes, "Revoke its join token too, without asking");
  const Operator& server = Operator::Of(command);
  command.OnRun([&]() -> absl::Status {
    if (!flags.keep_token && !flags.yes)
      RETURN_IF_ERROR(ConfirmTokenGoes(server.context(), flags.host));
    v1::RevokeHostRequest request;
    request.set_host(flags.host);
    request.set_keep_token(flags.keep_token);
    return server.Ask<v1::RevokeHostResponse>(request, PrintRevocation);
  });
}

void PrintForgotten(const v1::ForgetHostResponse& response) {
  if (response.never_joined()) {
    fmt::print("Dropped the labels that waited for {}.\n", response.name());
  } else {
    fmt::print(
        "Forgot host {}. Its figures stay in the ledger, and it is listed again if it ever "
        "connects.\n",
        response.name());
  }
}

void DefineForget(Command command) {
  auto& request = command.State<v1::ForgetHostRequest>();
  command.Flag("HOST", *request.mutable_host(), "Its name or id").Required().ValueName("");
  const Operator& server = Operator::Of(command);
  command.OnRun([&] { return server.Ask<v1::ForgetHostResponse>(request, PrintForgotten); });
}

void Define(Command agents) {
  DefineRevoke(agents.Subcommand(
      "revoke", "Shut a lost or stolen host out of the fleet, at once and for good"));
  DefineForget(agents.Subcommand("forget",
                                 "Take a retired machine off the list of hosts; its figures stay"));
}

const Registration kLeavers("agents", "", Define);

}  // namespace
}  // namespace secateur::cli
