#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <unordered_map>

#include "agent/accounting/entry.h"
#include "secateur/v1/account_state.pb.h"
#include "secateur/v1/ledger.pb.h"

namespace secateur::agent {

// The ledger rows that are not committed yet. It is here, and only here, that a request's dollars
// become whole micros. Not thread-safe.
class Journal {
 public:
  explicit Journal(const v1::AccountState& saved = {});
  void Save(v1::AccountState& state) const;

  // Returns what it added to the rows, all together.
  v1::Counts Post(const Entry& entry);

  size_t size() const { return rows_.size(); }
  void MoveTo(v1::Report& report);

 private:
  enum Figure { kCost, kAvoided, kRewarm, kProjected, kFigures };

  v1::Counts& Row(const Entry& entry, v1::LedgerKey key, const std::string& list, int64_t revision);
  v1::Counts Round(Figure figure, bool subscription, pricing::Picos amount);
  void Share(const Entry& entry, Figure figure, pricing::Picos amount, const CutSize& cut,
             v1::Counts& posted);

  std::unordered_map<uint64_t, v1::LedgerRow> rows_;
  // For each figure, then for its list-price equivalent.
  std::array<int64_t, 2 * kFigures> remainders_{};
};

}  // namespace secateur::agent
