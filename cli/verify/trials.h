#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

#include "cli/verify/route.h"
#include "common/pricing/usage.h"
#include "secateur/v1/verify.pb.h"

namespace secateur::verify {

struct Reply {
  // 0 if no answer came.
  int status = 0;
  std::string body;
};

using Send = std::function<Reply(std::string_view path, const std::string& body)>;

// All that RunTrials can be billed for, with room for any tokenizer.
pricing::Tokens MostTokens(const Route& route);

struct Findings {
  // Its trials, model and dialect.
  v1::Verification run;
  // Of every answer.
  std::vector<pricing::Usage> usage;
};

// Tries each assumption, editing requests with the agent's own code and reading answers with its
// own meter. A failure that may pass, such as a rate limit, leaves an assumption untested. If the
// provider refuses a plain request, nothing can be tried: that is FAILED_PRECONDITION. `host` is
// the upstream's. `nonce` keeps an earlier run's cache from being read.
absl::StatusOr<Findings> RunTrials(const Route& route, const std::string& host,
                                   const std::string& nonce, const Send& send);

}  // namespace secateur::verify
