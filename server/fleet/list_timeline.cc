#include "server/fleet/list_timeline.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <set>
#include <tuple>
#include <unordered_set>

#include "common/base/hash.h"
#include "common/base/status.h"
#include "common/rules/audience.h"
#include "common/rules/fields.h"
#include "common/rules/lists.h"
#include "server/store/lists.h"

namespace secateur::server {
namespace {

// A host can be on either side of each rollout. With more than this many at once, the history has
// only the sets with none, one or all of them.
constexpr size_t kMaxCombinedRollouts = 6;

// Which of `count` rollouts a host may have.
std::vector<std::vector<bool>> Combinations(size_t count) {
  std::vector<std::vector<bool>> all;
  if (count <= kMaxCombinedRollouts) {
    for (size_t bits = 0; bits < size_t{1} << count; ++bits) {
      std::vector<bool>& has = all.emplace_back(count);
      for (size_t i = 0; i < count; ++i) has[i] = (bits >> i & 1) != 0;
    }
    return all;
  }
  all = {std::vector(count, false), std::vector(count, true)};
  for (size_t i = 0; i < count; ++i) all.emplace_back(count)[i] = true;
  return all;
}

}  // namespace

// Goes back through the events for one kind of host, and writes each set that it has not yet met as
// a delta from the last one written.
class ListTimeline::Walk {
 public:
  Walk(const ListTimeline& timeline, const std::vector<bool>& matches, v1::Policy& policy)
      : timeline_(timeline),
        matches_(matches),
        policy_(policy),
        slots_(timeline.names_.values.size(), {kNoRevision, kNoRevision}),
        written_(slots_.size()) {
    uint64_t hash = 0;
    for (const v1::ToolList& list : policy.current().lists()) {
      if (rules::IsObserved(list)) continue;
      const size_t name = timeline.names_.numbers.at(list.name());
      written_[name] = &timeline.revisions_[timeline.indexes_.at({name, list.revision()})];
      hash += written_[name]->hash;
    }
    seen_.insert(hash);
    for (const Event& event : timeline.events_) Put(event, event.to);
  }

  void Run() {
    const std::vector<Event>& events = timeline_.events_;
    for (size_t left = events.size();;) {
      for (const std::vector<bool>& has : Combinations(split_.size())) {
        if (!Write(has)) return;
      }
      if (left == 0 || events[left - 1].change <= timeline_.first_change_) return;
      for (const int64_t change = events[left - 1].change;
           left > 0 && events[left - 1].change == change; --left) {
        Put(events[left - 1], events[left - 1].from);
      }
    }
  }

 private:
  static uint64_t HashOf(const Revision* revision) {
    return revision == nullptr ? 0 : revision->hash;
  }

  // Null if this host gets nothing to enforce from that slot.
  const Revision* In(size_t list, Slot slot) const {
    const int index = slots_[list][static_cast<size_t>(slot)];
    if (index == kNoRevision) return nullptr;
    const Revision& revision = timeline_.revisions_[index];
    return revision.enforced && matches_[revision.selector] ? &revision : nullptr;
  }

  void Put(const Event& event, int revision) {
    std::array<int, 2>& slots = slots_[event.list];
    in_force_hash_ -= HashOf(In(event.list, Slot::kInForce));
    slots[static_cast<size_t>(event.slot)] = revision;
    const uint64_t in_force = HashOf(In(event.list, Slot::kInForce));
    in_force_hash_ += in_force;
    touched_.insert(event.list);
    split_.erase(event.list);
    if (slots[static_cast<size_t>(Slot::kStaged)] != kNoRevision &&
        HashOf(In(event.list, Slot::kStaged)) != in_force) {
      split_.insert(event.list);
    }
  }

  // `has` says which of `split_` are on their staged revision. False once the history is full.
  bool Write(const std::vector<bool>& has) {
    std::set<size_t> staged;
    uint64_t hash = in_force_hash_;
    for (size_t i = 0; const size_t list : split_) {
      if (!has[i++]) continue;
      staged.insert(list);
      hash += HashOf(In(list, Slot::kStaged)) - HashOf(In(list, Slot::kInForce));
    }
    if (!seen_.insert(hash).second) return true;

    v1::ListSetDelta step;
    touched_.insert(staged.begin(), staged.end());
    for (const size_t list : touched_) {
      const Revision* wanted = In(list, staged.contains(list) ? Slot::kStaged : Slot::kInForce);
      if (wanted != written_[list]) *step.add_lists() = Delta(list, written_[list], wanted);
      written_[list] = wanted;
    }
    touched_ = std::move(staged);
    bytes_ += step.ByteSizeLong();
    if (bytes_ > kMaxHistoryBytes) return false;
    *policy_.add_history() = std::move(step);
    return true;
  }

  v1::ListDelta Delta(size_t list, const Revision* from, const Revision* to) const {
    v1::ListDelta delta;
    delta.mutable_gained()->set_name(timeline_.names_.values[list]);
    delta.set_gone(to == nullptr);
    if (to == nullptr) return delta;
    delta.mutable_gained()->set_revision(to->number);
    const Revision none;
    SetDifference(*to, from == nullptr ? none : *from, *delta.mutable_gained());
    if (from != nullptr) SetDifference(*from, *to, *delta.mutable_lost());
    return delta;
  }

  // Gives `list` the entries of `all` that `others` lacks.
  void SetDifference(const Revision& all, const Revision& others, v1::ToolList& list) const {
    std::vector<uint32_t> numbers;
    std::ranges::set_difference(all.entries, others.entries, std::back_inserter(numbers));
    std::map<size_t, std::vector<std::string>> by_field;
    for (const uint32_t number : numbers) {
      const auto& [field, text] = timeline_.entries_.values[number];
      by_field[field].push_back(text);
    }
    for (const auto& [field, entries] : by_field) rules::ListFields()[field].Set(list, entries);
  }

  const ListTimeline& timeline_;
  const std::vector<bool>& matches_;
  v1::Policy& policy_;
  // By list, then by Slot.
  std::vector<std::array<int, 2>> slots_;
  // A set's hash is the sum of its lists'.
  uint64_t in_force_hash_ = 0;
  // The lists whose two slots differ for this host.
  std::set<size_t> split_;
  // The last set written, and the lists in which the slots in force may differ from it.
  std::vector<const Revision*> written_;
  std::set<size_t> touched_;
  std::unordered_set<uint64_t> seen_;
  size_t bytes_ = 0;
};

absl::StatusOr<ListTimeline> ListTimeline::Load(sql::Connection& db,
                                                std::span<const v1::ToolList* const> staged,
                                                absl::Time now) {
  ListTimeline timeline;
  // 0.1.0 gave each list of an `apply` a change of its own. Their time tells them.
  std::map<absl::Time, int64_t> old_applies;
  std::vector<std::pair<size_t, absl::Time>> old_events;
  RETURN_IF_ERROR(VisitRevisionsSince(
      db, now - kSpan, [&](const v1::ListRevision& revision, const RevisionSpan& span) {
        const int index = timeline.Add(revision.list(), revision.deleted());
        const size_t list = timeline.revisions_[index].list;
        std::vector<Event>& events = timeline.events_;
        if (span.staged_change > 0)
          events.push_back({span.staged_change, list, Slot::kStaged, index});
        if (span.unstaged_change > 0) events.push_back({span.unstaged_change, list, Slot::kStaged});
        if (span.in_force_change == 0) return;
        if (!revision.has_parent() && revision.note() == "apply") {
          int64_t& first = old_applies.try_emplace(span.in_force_time, INT64_MAX).first->second;
          first = std::min(first, span.in_force_change);
          old_events.emplace_back(events.size(), span.in_force_time);
        }
        events.push_back({span.in_force_change, list, Slot::kInForce, index});
        if (span.in_force_time < now - kSpan) {
          timeline.first_change_ = std::max(timeline.first_change_, span.in_force_change);
        }
      }));
  for (const auto& [event, time] : old_events) timeline.events_[event].change = old_applies[time];
  // Nor did it record what its rollouts staged.
  for (const v1::ToolList* list : staged) {
    const size_t name = timeline.names_.Of(list->name());
    if (timeline.indexes_.contains({name, list->revision()})) continue;
    timeline.events_.push_back({INT64_MAX, name, Slot::kStaged, timeline.Add(*list, false)});
  }
  timeline.OrderEvents();
  for (const std::string& text : timeline.selector_texts_.values) {
    ASSIGN_OR_RETURN(timeline.selectors_.emplace_back(), Selector::Parse(rules::HostTerms(text)));
  }
  return timeline;
}

int ListTimeline::Add(const v1::ToolList& list, bool deleted) {
  Revision revision{.list = names_.Of(list.name()),
                    .selector = selector_texts_.Of(list.hosts()),
                    .number = list.revision(),
                    .enforced = !deleted && !rules::IsObserved(list),
                    .hash = Hash(list.name())};
  for (size_t i = 0; revision.enforced && i < rules::ListFields().size(); ++i) {
    for (std::string& entry : rules::ListFields()[i].Of(list)) {
      revision.entries.push_back(static_cast<uint32_t>(entries_.Of({i, std::move(entry)})));
    }
  }
  std::ranges::sort(revision.entries);
  for (const uint32_t entry : revision.entries) revision.hash = Mix(revision.hash, entry + 1);
  const int index = static_cast<int>(revisions_.size());
  indexes_[{revision.list, revision.number}] = index;
  revisions_.push_back(std::move(revision));
  return index;
}

void ListTimeline::OrderEvents() {
  // Within one change a slot is emptied first, and then gets its revisions in their order.
  std::ranges::sort(events_, {}, [&](const Event& event) {
    return std::pair(event.change, event.to == kNoRevision ? 0 : revisions_[event.to].number);
  });
  std::map<std::pair<size_t, Slot>, int> slots;
  for (Event& event : events_) {
    int& held = slots.try_emplace({event.list, event.slot}, kNoRevision).first->second;
    event.from = std::exchange(held, event.to);
  }
}

std::vector<bool> ListTimeline::Match(const Labels& labels) const {
  std::vector<bool> matches;
  for (const Selector& selector : selectors_) matches.push_back(selector.Matches(labels));
  return matches;
}

void ListTimeline::AddHistory(const std::vector<bool>& matches, v1::Policy& policy) const {
  Walk(*this, matches, policy).Run();
}

}  // namespace secateur::server
