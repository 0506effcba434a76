#include "cli/connect/trust.h"

#include <algorithm>
#include <cstdlib>
#include <optional>

#include <grp.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/text.h"
#include "common/http/message/url.h"
#include "common/pki/certificates.h"
#include "common/system/platform.h"

namespace secateur::connect {
namespace {

#ifdef __APPLE__
constexpr uid_t kFirstPerson = 500;
#else
constexpr uid_t kFirstPerson = 1000;
#endif
// systemd's DynamicUser.
constexpr uid_t kFirstDynamic = 61184;
constexpr uid_t kLastDynamic = 65519;

absl::Status CheckHolder(const std::string& text) {
  ASSIGN_OR_RETURN(const http::Url url, http::ParseUrl(text));
  const std::optional<uid_t> owner = platform::OwnerOfSocket(url.address.port, 0);
  if (owner && http::IsLoopback(url.address.host) &&
      (MayRunTheAgent(*owner, geteuid()) || *owner == getuid())) {
    return absl::OkStatus();
  }
  return absl::PermissionDeniedError(fmt::format(
      "{} is held by {}, not by an agent of yours or of the system's", url.address.ToString(),
      owner ? fmt::format("a process of user {}", *owner) : "an unknown process"));
}

// Unset unless this is root, and the folder is another user's.
std::optional<struct stat> OtherOwner(const std::string& home) {
  struct stat folder{};
  if (geteuid() != 0 || stat(home.c_str(), &folder) != 0 || folder.st_uid == 0) return std::nullopt;
  return folder;
}

}  // namespace

bool MayRunTheAgent(uid_t owner, uid_t user) {
  return owner == user || owner < kFirstPerson || (owner >= kFirstDynamic && owner <= kLastDynamic);
}

absl::StatusOr<v1::AgentState> TrustedState(const cli::LocalApi& api) {
  absl::StatusOr<v1::AgentState> state = api.Call<v1::AgentState>("/v1/state");
  RETURN_IF_ERROR(state.status());
  RETURN_IF_ERROR(CheckHolder(api.Url()));
  RETURN_IF_ERROR(CheckHolder(state->proxy_url()));
  if (state->has_web_proxy()) RETURN_IF_ERROR(CheckHolder(state->web_proxy().url()));
  return state;
}

absl::StatusOr<std::string> FetchAuthorities(const cli::LocalApi& api,
                                             const v1::AgentState& state) {
  ASSIGN_OR_RETURN(std::string authorities, api.Fetch("/v1/ca.pem"));
  const absl::StatusOr<std::vector<std::string>> names = pki::ConstrainedNames(authorities);
  RETURN_IF_ERROR(Within("the agent's certificate authority is not safe to trust", names.status()));
  for (const std::string& name : *names) {
    // A constraint also covers the names below it.
    const bool is_host = std::ranges::any_of(state.web_proxy().hosts(), [&](const auto& host) {
      return host.address().starts_with(name + ":");
    });
    if (!is_host && (name.starts_with('.') || name.find('.') == std::string::npos)) {
      return Invalid(
          "the agent's certificate authority is not safe to trust: it can sign for every name "
          "under `{}`",
          Printable(name));
    }
  }
  return authorities;
}

bool IsOthersHome(const std::string& home) { return OtherOwner(home).has_value(); }

AsOwnerOf::AsOwnerOf(const std::string& home) : own_group_(getegid()) {
  const std::optional<struct stat> owner = OtherOwner(home);
  changed_ = owner && setegid(owner->st_gid) == 0 && seteuid(owner->st_uid) == 0;
}

AsOwnerOf::~AsOwnerOf() {
  if (changed_ && (seteuid(0) != 0 || setegid(own_group_) != 0)) std::abort();
}

bool AsOwnerOf::ForGood(const std::string& home) {
  if (getuid() == 0 && seteuid(0) != 0) return false;
  const std::optional<struct stat> owner = OtherOwner(home);
  return !owner ||
         (setgroups(0, nullptr) == 0 && setgid(owner->st_gid) == 0 && setuid(owner->st_uid) == 0);
}

}  // namespace secateur::connect
