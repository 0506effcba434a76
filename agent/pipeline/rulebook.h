#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "agent/cache/held.h"
#include "agent/conversation/pin_policy.h"
#include "agent/exchange/caller_headers.h"
#include "agent/pipeline/record.h"
#include "agent/pipeline/upstream_trust.h"
#include "common/base/recent.h"
#include "common/rules/audience.h"
#include "secateur/v1/pricing.pb.h"

namespace secateur::agent {

// All of a host's configuration that bears on a request.
struct Settings {
  v1::Policy policy;
  bool pool = false;
  // By upstream, where the host's file says whether its traffic is on a flat fee.
  std::map<std::string, bool, std::less<>> subscription;
  // By upstream, where the host's file or `verify` says whether it takes deferred tools.
  std::map<std::string, bool, std::less<>> defers;
  // From the host's file. The pipeline fills in its lists.
  KeepWarmConsent keep_warm;
  // The entries of the host's prices, then of the fleet's, that say how logins are billed.
  v1::PricingOverrides billing;
  std::vector<CallerHeader> callers;
  // By upstream, where `verify` has run.
  std::map<std::string, UpstreamTrust, std::less<>> trust;
};

// The policy for one kind of request.
struct Rules {
  Terms terms;
  // The lists that only project.
  FrozenListsPtr observed;
  std::shared_ptr<const std::vector<ListRevision>> revisions;
  CacheLevers cache;

  // Null where `verify` has not run.
  std::shared_ptr<const UpstreamTrust> trust;

  static size_t Weight() { return 1; }
};

// The lists of `enforced` and `observed`, as a record names them.
std::shared_ptr<const std::vector<ListRevision>> RevisionsOf(const FrozenLists& enforced,
                                                             const FrozenLists& observed);

// Works out what settings mean for a request. Thread-safe.
class Rulebook {
 public:
  explicit Rulebook(Settings settings);

  const Settings& settings() const { return settings_; }

  std::shared_ptr<const Rules> For(std::string_view client, std::string_view path,
                                   std::string_view upstream, const Callers& callers) const;
  // Whether a list asks for this path in so many words.
  bool NamesPath(std::string_view path) const;

 private:
  static constexpr size_t kMostRules = 256;

  // The current lists, less those for other callers and what has failed at the upstream.
  v1::ListSet ListsFor(const Callers& callers, const UpstreamTrust* trust) const;

  const Settings settings_;
  // By the index of a current list, for those that have terms about callers.
  std::map<int, rules::CallerFilter> filters_;
  mutable Recent<Rules> rules_{kMostRules};
};

}  // namespace secateur::agent
