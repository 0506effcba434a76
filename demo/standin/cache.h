#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include <absl/time/time.h>

#include "demo/standin/prompt.h"
#include "demo/standin/provider.h"

namespace secateur::standin {

// The prompt caches of one account, at every vendor. Not thread-safe.
class PromptCache {
 public:
  // Reads what it can of `prompt`, writes what it should, and returns the prompt's tokens by tier.
  Tokens Serve(const Prompt& prompt, absl::Time now);

 private:
  struct Prefix {
    uint64_t hash;
    int64_t tokens;
    Breakpoint breakpoint;
  };
  struct Entry {
    absl::Time used;
    absl::Duration lifetime;
  };

  Tokens ServeAtBreakpoints(const std::vector<Prefix>& prefixes, const Model& model,
                            absl::Time now);
  Tokens ServeAnyPrefix(const std::vector<Prefix>& prefixes, const Model& model, int64_t step,
                        absl::Time now);
  // Whether it is cached. If so, its lifetime starts again.
  bool Touch(const Prefix& prefix, absl::Time now);
  void DropExpired(absl::Time now);

  std::unordered_map<uint64_t, Entry> entries_;
  size_t sweep_at_ = 0;
};

}  // namespace secateur::standin
