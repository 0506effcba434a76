#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include <absl/time/time.h>

#include "agent/cache/bounded_map.h"
#include "agent/cache/markers.h"
#include "agent/cache/notes.h"
#include "common/pricing/catalog.h"

namespace secateur::agent {

// Where to put markers in one request, and what is expected of them.
struct BreakpointPlan {
  // Into the request's prefixes. At most four, which is the provider's limit.
  std::vector<size_t> marked;
  PromptShares shares;

  uint64_t caller = 0;
  absl::Time time;
  // The hashes of the marked prefixes.
  std::vector<uint64_t> hashes;
  // The whole prompt's, and the tokens that it is thought to have.
  int64_t bytes = 0;
  double tokens = 0;
};

// Decides where a request with no cache markers gets some.
//
// Writing a prefix to the cache costs a quarter more than sending it, and reading it back saves
// nine tenths, so a marker is a bet that the prefix will come again. The bet is made only on a
// prefix that has come again already, or on the end of a conversation that is seen to grow. Each
// caller has two scores, in input tokens: what its markers have really gained, by the provider's
// usage, and what they would have gained had none ever been held back. Writes stop when either is
// negative, and the second is how they start again without a trial that costs money.
//
// Only hashes are kept. Thread-safe.
class Breakpoints {
 public:
  struct Request {
    uint64_t caller = 0;
    pricing::ModelAtHost model;
    absl::Time time;
    std::span<const Prefix> prefixes;
    // Otherwise the plan only says how much of the prompt is repeated.
    bool wants_markers = false;
  };

  BreakpointPlan Plan(const Request& request);
  // The provider has begun to answer, so what was marked can now be read. Also for a ping.
  void NoteCached(std::span<const uint64_t> hashes, absl::Time time);
  // Once for each plan that wanted markers. `billed` is nothing if no usage came. If the markers
  // were not `sent`, they are taken to have done what was expected.
  void Settle(const BreakpointPlan& plan, const std::optional<pricing::Tokens>& billed, bool sent);

 private:
  struct Seen {
    absl::Time time = absl::InfinitePast();
    // Until when it is in the cache, and would be had no marker been held back.
    absl::Time cached_until = absl::InfinitePast();
    absl::Time ideally_until = absl::InfinitePast();
    // A request that writes it has been sent, and not yet answered.
    absl::Time writing_until = absl::InfinitePast();
    // The last request that had it ended with it.
    bool whole = false;
  };

  struct Caller {
    int64_t minimum_tokens = 0;
    double tokens_per_byte = 0.25;
    double largest_prompt = 0;
    double prompt_tokens = 0;
    double gain = 0;
    double ideal_gain = 0;
    // False while the provider does not read back what it was paid to write.
    bool reads_work = true;

    bool MayWrite(double read_tokens, double written_tokens) const;
  };

  // The longest prefixes of a request that are known in each way, as indexes; -1 for none.
  struct Matches {
    int repeated = -1;
    int cached = -1;
    int ideally_cached = -1;
    // It extends the whole of an earlier request.
    bool grows = false;
    bool being_written = false;
  };

  Matches Match(const Request& request);
  void ChooseMarkers(const Request& request, const Matches& matches, BreakpointPlan& plan);

  std::mutex mutex_;
  BoundedMap<Seen> seen_{20'000};
  BoundedMap<Caller> callers_{2'000};
  // For the models' minimums. Made when markers are first wanted.
  std::optional<pricing::Catalog> catalog_;
};

}  // namespace secateur::agent
