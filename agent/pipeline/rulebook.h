#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "agent/cache/held.h"
#include "agent/conversation/pin_policy.h"
#include "agent/pipeline/record.h"
#include "common/base/recent.h"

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
};

// The policy for one client and path.
struct Rules {
  Terms terms;
  // The lists that only project.
  FrozenListsPtr observed;
  std::shared_ptr<const std::vector<ListRevision>> revisions;
  CacheLevers cache;

  static size_t Weight() { return 1; }
};

// The lists of `enforced` and `observed`, as a record names them.
std::shared_ptr<const std::vector<ListRevision>> RevisionsOf(const FrozenLists& enforced,
                                                             const FrozenLists& observed);

// Works out what settings mean for a request. Thread-safe.
class Rulebook {
 public:
  explicit Rulebook(Settings settings) : settings_(std::move(settings)) {}

  const Settings& settings() const { return settings_; }

  std::shared_ptr<const Rules> For(std::string_view client, std::string_view path) const;
  // Whether a list asks for this path in so many words.
  bool NamesPath(std::string_view path) const;

 private:
  static constexpr size_t kMostRules = 256;

  const Settings settings_;
  mutable Recent<Rules> rules_{kMostRules};
};

}  // namespace secateur::agent
