#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/time/time.h>

#include "agent/conversation/clues.h"
#include "agent/conversation/pin.h"

namespace secateur::v1 {
class Pin;
}

namespace secateur::agent {

// Changing a conversation's tools rewrites its cache and can void its reasoning. So its first
// request records the edit in force (a pin), and later requests look that up by what earlier
// answers left in the history. A key leads to at most one pin, and a pin lasts while its
// conversation is active.
//
// This holds every pin of an agent, in memory, with the keys that find it. Thread-safe; no I/O.
class PinBook {
 public:
  static constexpr absl::Duration kLifetime = absl::Hours(30 * 24);
  // Past this the idlest go.
  static constexpr size_t kMaxPins = 200'000;

  struct Found {
    int64_t id = 0;
    std::shared_ptr<const Pin> pin;
    bool bound = false;
    // It was found by one of the history's marks; and by the last signature, which is proof.
    bool by_mark = false;
    bool certain = false;
  };

  // What a turn that the provider accepted tells of its conversation.
  struct AcceptedTurn {
    absl::Time time;
    bool bound = false;
    // A key belongs to the pin that was last seen with it. 0 is no key.
    std::vector<uint64_t> marks;
    std::vector<uint64_t> names;
  };

  // One pin as it is stored: a serialised v1::Pin, which is empty if the pin has gone.
  struct Change {
    int64_t id = 0;
    std::string stored;
    FrozenListsPtr lists;
  };

  explicit PinBook(size_t max_pins = kMaxPins) : max_pins_(max_pins) {}

  std::optional<Found> Find(const Clues& clues, absl::Time now) const;
  // Returns the new pin's id.
  int64_t Add(Pin pin, const AcceptedTurn& accepted);
  // Does nothing if the pin has gone.
  void Note(int64_t id, const AcceptedTurn& accepted);

  void Expire(absl::Time now);
  // How many conversations were active since then that cannot leave their edit.
  // Requests wait for it only while it swaps one table.
  int64_t CountBound(absl::Time since);

  // For a store. `wake` is called, under the book's lock, when there is something to take again.
  void OnChange(std::function<void()> wake);
  std::vector<Change> TakeChanges();
  // After a failed write.
  void PutBack(std::span<const Change> changes);
  // What the book has learnt meanwhile outranks it.
  void Restore(int64_t id, const v1::Pin& stored, FrozenListsPtr lists);

 private:
  struct Entry {
    std::shared_ptr<const Pin> pin;
    bool bound = false;
    absl::Time used;
    std::vector<uint64_t> marks;
    std::vector<uint64_t> names;
  };

  // A pin that cannot leave its edit.
  struct Bound {
    uint64_t conversation = 0;
    // The infinite past once it can, or has gone.
    absl::Time used = absl::InfinitePast();
  };

  std::optional<Found> Lookup(uint64_t key, absl::Time now) const;
  void Record(int64_t id, Entry& entry, const AcceptedTurn& accepted);
  void Claim(uint64_t key, int64_t id, std::vector<uint64_t>& keys, size_t kept_first, size_t most);
  void DropIdle(absl::Time up_to);
  void MarkChanged(int64_t id);

  const size_t max_pins_;
  mutable std::mutex mutex_;
  absl::flat_hash_map<int64_t, Entry> entries_;
  absl::flat_hash_map<uint64_t, int64_t> by_key_;
  absl::flat_hash_set<int64_t> changed_;
  std::function<void()> wake_;
  int64_t last_id_ = 0;
  // What `bound_` has yet to learn.
  absl::flat_hash_map<int64_t, Bound> bound_changes_;

  // Taken before `mutex_`.
  std::mutex counting_;
  absl::flat_hash_map<int64_t, Bound> bound_;
};

}  // namespace secateur::agent
