#pragma once

#include <map>
#include <string>
#include <vector>

#include "secateur/v1/lists.pb.h"

namespace secateur::rules {

// Walks through the sets of lists in Policy.history, newest first:
//   for (ListHistory history(policy); history.Next();) Try(history.Lists());
// A step takes time in proportion to the lists that it changes. The policy is borrowed.
class ListHistory {
 public:
  explicit ListHistory(const v1::Policy& policy);

  // Moves to the next set, if there is one. It starts at the enforced lists of `current`.
  bool Next();

  // By name. They have no `hosts`, and are valid until Next.
  std::vector<const v1::ToolList*> Lists() const;
  v1::ListSet Copy() const;

 private:
  const v1::Policy& policy_;
  int next_ = 0;
  std::map<std::string, v1::ToolList> lists_;
};

}  // namespace secateur::rules
