#pragma once

#include <optional>
#include <set>

#include "secateur/v1/lists.pb.h"
#include "secateur/v1/verify.pb.h"

namespace secateur::agent {

// What `secateur verify` has found out about one upstream. What failed there with any model is not
// used there with any, in conversations that begin from now on.
class UpstreamTrust {
 public:
  void Add(const v1::Verification& run);

  bool Failed(v1::Assumption assumption) const { return failed_.contains(assumption); }
  bool Held(v1::Assumption assumption) const {
    return held_.contains(assumption) && !Failed(assumption);
  }

  // Whether it takes tools with `defer_loading`; nothing if no run has told.
  std::optional<bool> Defers() const;

  // Takes out of a list whatever rests on an assumption that failed.
  void Restrict(v1::ToolList& list) const;

 private:
  std::set<v1::Assumption> failed_;
  std::set<v1::Assumption> held_;
  bool deferred_by_reference_ = false;
};

}  // namespace secateur::agent
