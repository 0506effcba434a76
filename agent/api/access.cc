#include "agent/api/access.h"

#include <fmt/format.h>
#include <unistd.h>

#include "common/system/platform.h"

namespace secateur::agent {
namespace {

// By systemd's "Users, Groups, UIDs and GIDs": below are the system's accounts, and in the hole its
// dynamic users and `nobody`. Directories such as LDAP give out numbers above that. On macOS
// `nobody` is -2.
bool HasLogin(uid_t user) {
  return user >= platform::kFirstLoginUser && (user < 61'184 || user > 65'535) &&
         user < 0x7fff'0000;
}

}  // namespace

Caller Classify(std::optional<uid_t> caller, uid_t agent) {
  if (!caller) return Caller::kStranger;
  if (*caller == agent || *caller == 0) return Caller::kOwner;
  return !HasLogin(agent) && HasLogin(*caller) ? Caller::kUser : Caller::kStranger;
}

LocalCaller CallerOf(const http::Request& request, uint16_t api_port) {
  const std::optional<uid_t> user = platform::OwnerOfSocket(request.peer_port, api_port);
  return {.kind = Classify(user, geteuid()), .user = user.value_or(0)};
}

std::optional<http::Response> RefuseStranger(const http::Request& request, uint16_t api_port) {
  const bool reads = request.method == "GET" || request.method == "HEAD";
  const bool is_open = reads ? request.path != "/v1/manifests" : request.path == "/v1/flush";
  if (is_open || CallerOf(request, api_port).kind != Caller::kStranger) return std::nullopt;
  return http::TextResponse(
      403, fmt::format("this agent takes that only from root, from its own user (uid {}){}\n",
                       geteuid(), HasLogin(geteuid()) ? "" : " and from users with a login"));
}

}  // namespace secateur::agent
