#include "agent/conversation/pin_book.h"

#include <algorithm>
#include <utility>

#include "agent/dialect/answer.h"
#include "secateur/v1/pins.pb.h"

namespace secateur::agent {
namespace {

// The first marks are in every fork's history; the latest outlast a client's trimming of it.
constexpr size_t kFirstMarks = 4;
constexpr size_t kMostMarks = 12;
// The first name is the opening's.
constexpr size_t kFirstNames = 1;
constexpr size_t kMostNames = 12;

void Store(const EditSpec& edit, v1::Pin& stored) {
  stored.set_edition(edit.lists->hash);
  stored.set_loader(edit.loader.full());
  stored.set_loader_namespace(std::string(edit.loader.space()));
  stored.set_loading(static_cast<int>(edit.loading));
  stored.mutable_spared()->Assign(edit.spared.begin(), edit.spared.end());
  stored.mutable_loaded()->Assign(edit.loaded.begin(), edit.loaded.end());
  stored.set_loaded_all(edit.loaded_all);
}

EditSpec Stored(const v1::Pin& stored, FrozenListsPtr lists) {
  return {
      .lists = std::move(lists),
      .loader = stored.has_loader()
                    ? rules::ToolId::FromFullName(stored.loader(), stored.loader_namespace())
                    : rules::ToolId(kLoaderName),
      .loading = static_cast<Loading>(stored.loading()),
      .spared = {stored.spared().begin(), stored.spared().end()},
      .loaded = {stored.loaded().begin(), stored.loaded().end()},
      .loaded_all = stored.loaded_all(),
  };
}

}  // namespace

std::optional<PinBook::Found> PinBook::Find(const Clues& clues, absl::Time now) const {
  const History& history = clues.history();
  bool passed_signature = false;
  for (auto mark = history.marks.rbegin(); mark != history.marks.rend(); ++mark) {
    if (std::optional<Found> found = Lookup(MarkKey(mark->id), now)) {
      found->by_mark = true;
      found->certain = !passed_signature;
      return found;
    }
    passed_signature |= mark->is_signature;
  }

  const Clues::Names sought = clues.Sought();
  for (size_t i = 0; i < sought.names.size(); ++i) {
    std::optional<Found> found = Lookup(sought.names[i], now);
    // Same first message, but no thinking signature in common: a different conversation.
    if (found && i >= sought.sure && found->bound && history.signed_thinking) continue;
    if (found) return found;
  }
  return std::nullopt;
}

std::optional<PinBook::Found> PinBook::Lookup(uint64_t key, absl::Time now) const {
  const std::lock_guard lock(mutex_);
  const auto id = by_key_.find(key);
  if (id == by_key_.end()) return std::nullopt;
  const Entry& entry = entries_.at(id->second);
  if (entry.used + kLifetime <= now) return std::nullopt;
  return Found{.id = id->second, .pin = entry.pin, .bound = entry.bound};
}

int64_t PinBook::Add(Pin pin, const AcceptedTurn& accepted) {
  const std::lock_guard lock(mutex_);
  if (entries_.size() >= max_pins_) {
    std::vector<absl::Time> times;
    times.reserve(entries_.size());
    for (const auto& [id, entry] : entries_) times.push_back(entry.used);
    const auto tenth = times.begin() + std::ssize(times) / 10;
    std::ranges::nth_element(times, tenth);
    DropIdle(*tenth);
  }
  // Stored pins may yet be restored, so counting up from the known ones would not do.
  last_id_ = std::max(last_id_ + 1, absl::ToUnixMicros(accepted.time));
  Entry& entry = entries_[last_id_];
  entry.pin = std::make_shared<const Pin>(std::move(pin));
  Record(last_id_, entry, accepted);
  return last_id_;
}

void PinBook::Note(int64_t id, const AcceptedTurn& accepted) {
  const std::lock_guard lock(mutex_);
  if (const auto entry = entries_.find(id); entry != entries_.end()) {
    Record(id, entry->second, accepted);
  }
}

void PinBook::Record(int64_t id, Entry& entry, const AcceptedTurn& accepted) {
  if (entry.pin->cuts && (entry.bound || accepted.bound)) {
    bound_changes_[id] = accepted.bound ? Bound{entry.pin->conversation, accepted.time} : Bound();
  }
  entry.used = accepted.time;
  entry.bound = accepted.bound;
  for (const uint64_t key : accepted.marks) Claim(key, id, entry.marks, kFirstMarks, kMostMarks);
  for (const uint64_t key : accepted.names) Claim(key, id, entry.names, kFirstNames, kMostNames);
  MarkChanged(id);
}

void PinBook::Claim(uint64_t key, int64_t id, std::vector<uint64_t>& keys, size_t kept_first,
                    size_t most) {
  if (key == 0) return;
  const int64_t owner = std::exchange(by_key_[key], id);
  if (owner == id) {
    // Seen again, so it is the last to be pushed out.
    const auto at = std::ranges::find(keys, key);
    if (at != keys.end() &&
        at >= keys.begin() + static_cast<int>(std::min(kept_first, keys.size()))) {
      std::rotate(at, at + 1, keys.end());
    }
    return;
  }
  if (owner != 0) {
    Entry& former = entries_.at(owner);
    std::erase(former.marks, key);
    std::erase(former.names, key);
    MarkChanged(owner);
  }
  if (keys.size() == most) {
    by_key_.erase(keys[kept_first]);
    keys.erase(keys.begin() + static_cast<int>(kept_first));
  }
  keys.push_back(key);
}

void PinBook::Expire(absl::Time now) {
  {
    const std::lock_guard lock(mutex_);
    DropIdle(now - kLifetime);
  }
  // Takes in the changes, also where nobody asks for the count.
  CountBound(now);
}

void PinBook::DropIdle(absl::Time up_to) {
  absl::erase_if(entries_, [&](const auto& item) {
    const auto& [id, entry] = item;
    if (entry.used > up_to) return false;
    for (const uint64_t key : entry.marks) by_key_.erase(key);
    for (const uint64_t key : entry.names) by_key_.erase(key);
    if (entry.bound) bound_changes_[id] = {};
    MarkChanged(id);
    return true;
  });
}

int64_t PinBook::CountBound(absl::Time since) {
  const std::lock_guard counting(counting_);
  absl::flat_hash_map<int64_t, Bound> changes;
  {
    const std::lock_guard lock(mutex_);
    changes.swap(bound_changes_);
  }
  for (const auto& [id, bound] : changes) {
    if (bound.used == absl::InfinitePast()) {
      bound_.erase(id);
    } else {
      bound_[id] = bound;
    }
  }
  absl::flat_hash_set<uint64_t> conversations;
  for (const auto& [id, bound] : bound_) {
    if (bound.used >= since) conversations.insert(bound.conversation);
  }
  return std::ssize(conversations);
}

void PinBook::OnChange(std::function<void()> wake) {
  const std::lock_guard lock(mutex_);
  wake_ = std::move(wake);
}

void PinBook::MarkChanged(int64_t id) {
  if (!wake_) return;
  if (changed_.empty()) wake_();
  changed_.insert(id);
}

std::vector<PinBook::Change> PinBook::TakeChanges() {
  std::vector<Change> changes;
  v1::Pin stored;
  const std::lock_guard lock(mutex_);
  for (const int64_t id : std::exchange(changed_, {})) {
    const auto found = entries_.find(id);
    if (found == entries_.end()) {
      changes.push_back({id});
      continue;
    }
    const Entry& entry = found->second;
    const Pin& pin = *entry.pin;
    stored.set_conversation(pin.conversation);
    Store(pin.edit, stored);
    stored.set_generation(pin.generation);
    stored.set_adopted_at(pin.adopted_at);
    stored.set_examples(pin.examples);
    stored.set_bound(entry.bound);
    stored.set_cuts(pin.cuts);
    stored.set_used_unix_seconds(absl::ToUnixSeconds(entry.used));
    stored.mutable_marks()->Assign(entry.marks.begin(), entry.marks.end());
    stored.mutable_names()->Assign(entry.names.begin(), entry.names.end());
    changes.push_back({id, stored.SerializeAsString(), pin.edit.lists});
  }
  return changes;
}

void PinBook::PutBack(std::span<const Change> changes) {
  const std::lock_guard lock(mutex_);
  for (const Change& change : changes) MarkChanged(change.id);
}

void PinBook::Restore(int64_t id, const v1::Pin& stored, FrozenListsPtr lists) {
  const std::lock_guard lock(mutex_);
  if (entries_.contains(id)) return;
  const auto unclaimed = [this](const auto& stored_keys) {
    std::vector<uint64_t> keys(stored_keys.begin(), stored_keys.end());
    std::erase_if(keys, [this](uint64_t key) { return by_key_.contains(key); });
    return keys;
  };
  last_id_ = std::max(last_id_, id);
  Entry& entry = entries_[id];
  entry.pin = std::make_shared<const Pin>(Pin{
      .conversation = stored.conversation(),
      .edit = Stored(stored, std::move(lists)),
      .generation = stored.generation(),
      .adopted_at = stored.adopted_at(),
      .examples = stored.examples(),
      .cuts = stored.cuts(),
  });
  Record(id, entry,
         {.time = absl::FromUnixSeconds(stored.used_unix_seconds()),
          .bound = stored.bound(),
          .marks = unclaimed(stored.marks()),
          .names = unclaimed(stored.names())});
}

}  // namespace secateur::agent
