#pragma once

#include <optional>

#include "agent/proxy/waiter.h"

namespace secateur::agent::proxy {

// All that it takes to sign one request again.
struct Signer {
  // It lasts as long as the routing that it came from.
  CredentialProcess* source;
  AwsScope scope;
  AwsCredentials credentials;
};

// Nullopt unless the client signed `request` for AWS and its upstream has a `credential_process`.
// Fails if that does.
Task<absl::StatusOr<std::optional<Signer>>> SignerFor(Waiter& waiter, const Routing& routing,
                                                      const RequestHead& request);

}  // namespace secateur::agent::proxy
