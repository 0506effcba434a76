#pragma once

#include <string>

#include <sys/types.h>

#include "cli/context/local_api.h"
#include "secateur/v1/agent_state.pb.h"

// Any user can listen on a loopback port. Whoever a client is pointed at gets its keys, and whoever
// supplies its roots can pose as its vendor. So nothing is taken from a local API unchecked.
namespace secateur::connect {

// The user's own, root, or an account of the system's, such as the one that the service runs as.
bool MayRunTheAgent(uid_t owner, uid_t user);

// The agent's state. PERMISSION_DENIED if another person's process holds either of its ports, and
// UNAVAILABLE if no agent answers.
absl::StatusOr<v1::AgentState> TrustedState(const cli::LocalApi& api);

// The agent's authorities, in PEM, once they prove unable to vouch for more than single hosts.
absl::StatusOr<std::string> FetchAuthorities(const cli::LocalApi& api, const v1::AgentState& state);

// Whether this is root, and the folder is another user's.
bool IsOthersHome(const std::string& home);

// While it lives, root acts as the owner of `home`, so that what it writes there is that user's. It
// does nothing for anyone else.
class AsOwnerOf {
 public:
  explicit AsOwnerOf(const std::string& home);
  AsOwnerOf(const AsOwnerOf&) = delete;
  AsOwnerOf& operator=(const AsOwnerOf&) = delete;
  ~AsOwnerOf();

  // With no way back, for a process that is about to become another program.
  static bool ForGood(const std::string& home);

 private:
  gid_t own_group_;
  bool changed_ = false;
};

}  // namespace secateur::connect
