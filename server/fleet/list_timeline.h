#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <absl/time/time.h>

#include "common/rules/selector.h"
#include "common/sql/connection.h"
#include "secateur/v1/lists.pb.h"

namespace secateur::server {

// A conversation can arrive at an agent that has no pin for it, and its provider then insists on
// the tools that it began with. So each host is told every set of lists that a host with its labels
// has enforced in the last 30 days, on either side of each rollout.
//
// This holds those days' revisions and the order in which they came and went. All that one
// transaction did is one step, so no set is made up of half an `apply`. Entries are numbered and
// held once, so a large list that changes often costs little.
class ListTimeline {
 public:
  static constexpr absl::Duration kSpan = absl::Hours(30 * 24);
  // What a history may add to a config. The oldest sets go first.
  static constexpr size_t kMaxHistoryBytes = 8 << 20;

  // `staged` are the revisions that running rollouts enforce on some hosts.
  static absl::StatusOr<ListTimeline> Load(sql::Connection& db,
                                           std::span<const v1::ToolList* const> staged,
                                           absl::Time now);

  // All about a host that its history depends on: which of the past selectors hold.
  std::vector<bool> Match(const Labels& labels) const;

  // Fills `history`, given `current`.
  void AddHistory(const std::vector<bool>& matches, v1::Policy& policy) const;

 private:
  class Walk;

  struct Revision {
    // Into `names_` and `selectors_`.
    size_t list = 0;
    size_t selector = 0;
    int64_t number = 0;
    bool enforced = false;
    // Into `entries_`, sorted.
    std::vector<uint32_t> entries;
    // Of its name and entries.
    uint64_t hash = 0;
  };

  enum class Slot : uint8_t { kInForce, kStaged };
  static constexpr int kNoRevision = -1;

  // A list's slot gets another revision. Both are indexes into `revisions_`.
  struct Event {
    int64_t change = 0;
    size_t list = 0;
    Slot slot = Slot::kInForce;
    int to = kNoRevision;
    int from = kNoRevision;
  };

  // A field, by its place in rules::ListFields, and one of its entries.
  using Entry = std::pair<size_t, std::string>;

  // Gives each distinct value a number, from 0.
  template <typename T>
  struct Numbering {
    size_t Of(const T& value) {
      const auto [known, added] = numbers.try_emplace(value, values.size());
      if (added) values.push_back(value);
      return known->second;
    }

    std::map<T, size_t> numbers;
    std::vector<T> values;
  };

  int Add(const v1::ToolList& list, bool deleted);
  void OrderEvents();

  Numbering<std::string> names_;
  Numbering<std::string> selector_texts_;
  std::vector<Selector> selectors_;
  Numbering<Entry> entries_;
  std::vector<Revision> revisions_;
  // By list and revision number.
  std::map<std::pair<size_t, int64_t>, int> indexes_;
  // Oldest first.
  std::vector<Event> events_;
  // The state after this change is the oldest that is known whole.
  int64_t first_change_ = 0;
};

}  // namespace secateur::server
