#include "agent/proxy/signer.h"

#include <functional>
#include <utility>

namespace secateur::agent::proxy {

Task<absl::StatusOr<std::optional<Signer>>> SignerFor(Waiter& waiter, const Routing& routing,
                                                      const RequestHead& request) {
  std::optional<Signer> signer;
  const auto found = routing.credential_processes.find(request.upstream);
  if (found == routing.credential_processes.end()) co_return signer;
  const std::optional<AwsScope> scope = ReadAwsScope(FindHeader(request.headers, "authorization"));
  if (!scope) co_return signer;

  CredentialProcess& source = *found->second;
  const Clock& clock = waiter.shared.options.clock;
  std::optional<absl::StatusOr<AwsCredentials>> credentials = source.Known(clock());
  if (!credentials) {
    const std::function<void()> refresh = [&] { credentials = source.Refresh(clock()); };
    co_await waiter.shared.credential_fetcher.Run(waiter.loop, refresh);
  }
  CO_RETURN_IF_ERROR(credentials->status());
  signer = Signer{&source, *scope, **std::move(credentials)};
  co_return signer;
}

}  // namespace secateur::agent::proxy
