#include "common/rules/list_history.h"

#include <set>

#include "common/rules/fields.h"
#include "common/rules/lists.h"

namespace secateur::rules {
namespace {

void Apply(const v1::ListDelta& delta, v1::ToolList& list) {
  list.set_name(delta.gained().name());
  list.set_revision(delta.gained().revision());
  list.set_mode(v1::MODE_ENFORCE);
  for (const ListField& field : ListFields()) {
    const std::vector<std::string> gained = field.Of(delta.gained());
    const std::vector<std::string> lost = field.Of(delta.lost());
    if (gained.empty() && lost.empty()) continue;
    const std::set<std::string_view> dropped(lost.begin(), lost.end());
    std::vector<std::string> entries = field.Of(list);
    std::erase_if(entries, [&](const std::string& entry) { return dropped.contains(entry); });
    entries.insert(entries.end(), gained.begin(), gained.end());
    field.Set(list, entries);
  }
}

}  // namespace

ListHistory::ListHistory(const v1::Policy& policy) : policy_(policy) {
  for (const v1::ToolList& list : policy.current().lists()) {
    if (!IsObserved(list)) (lists_[list.name()] = list).clear_hosts();
  }
}

bool ListHistory::Next() {
  if (next_ == policy_.history_size()) return false;
  for (const v1::ListDelta& delta : policy_.history(next_++).lists()) {
    if (delta.gone()) {
      lists_.erase(delta.gained().name());
    } else {
      Apply(delta, lists_[delta.gained().name()]);
    }
  }
  return true;
}

std::vector<const v1::ToolList*> ListHistory::Lists() const {
  std::vector<const v1::ToolList*> lists;
  lists.reserve(lists_.size());
  for (const auto& [name, list] : lists_) lists.push_back(&list);
  return lists;
}

v1::ListSet ListHistory::Copy() const {
  v1::ListSet set;
  for (const auto& [name, list] : lists_) *set.add_lists() = list;
  return set;
}

}  // namespace secateur::rules
