#pragma once

#include <semaphore>

#include "server/admin/api.h"
#include "server/signon/provider.h"

namespace secateur::signon {

// Turns a person whom the identity provider vouches for into an ordinary token that expires, so
// that the rest of the server knows tokens alone. Thread-safe; calls block.
class SignOn {
 public:
  // Anybody may ask, and each call keeps a thread waiting. Further ones are RESOURCE_EXHAUSTED.
  static constexpr int kMaxAtOnce = 16;

  // `api` is borrowed.
  SignOn(Settings settings, const server::Api& api, Clock clock);

  absl::StatusOr<v1::BeginSignOnResponse> Begin(const v1::BeginSignOnRequest& request);
  // PERMISSION_DENIED for a person none of whose groups has a role.
  absl::StatusOr<v1::FinishSignOnResponse> Finish(const v1::FinishSignOnRequest& request);

 private:
  const server::Api& api_;
  Provider provider_;
  std::counting_semaphore<kMaxAtOnce> places_{kMaxAtOnce};
};

}  // namespace secateur::signon
