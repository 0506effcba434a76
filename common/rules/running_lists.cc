#include "common/rules/running_lists.h"

#include "common/rules/lists.h"

namespace secateur::rules {

v1::RunningLists RunningListsOf(const v1::Policy& policy) {
  v1::RunningLists running;
  running.set_halt(policy.halt());
  for (const v1::ToolList& list : policy.current().lists()) {
    v1::RunningLists::List& entry = *running.add_lists();
    entry.set_name(list.name());
    entry.set_revision(list.revision());
    entry.set_observed(IsObserved(list));
  }
  return running;
}

}  // namespace secateur::rules
