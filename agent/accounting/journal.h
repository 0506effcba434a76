#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>

#include "agent/accounting/entry.h"
#include "secateur/v1/account_state.pb.h"
#include "secateur/v1/ledger.pb.h"

namespace secateur::agent {

// The ledger rows that are not committed yet. It is here, and only here, that a request's dollars
// become whole micros. A request and its spend stand in one row, what each lever did to it in a row
// of that lever, and its cache miss in a row of the cause. Not thread-safe.
class Journal {
 public:
  explicit Journal(const v1::AccountState& saved = {});
  void Save(v1::AccountState& state) const;

  // Each returns what it added to the rows, all together.
  v1::Counts Post(const Entry& entry);
  // For a ping, whose record is that of the request it repeats, with its own usage.
  v1::Counts PostPing(const Entry& entry);
  // Only the savings, for what is projected between requests.
  v1::Counts PostSavings(const Entry& entry);

  size_t size() const { return rows_.size(); }
  void MoveTo(v1::Report& report);

 private:
  // Fractions are stored by these numbers.
  enum Figure : size_t {
    kCost,
    kAvoided,
    kRewarm,
    kProjected,
    kEquivalentCost,
    kEquivalentAvoided,
    kEquivalentRewarm,
    kEquivalentProjected,
    kOverhead,
    kProjectedOverhead,
    kWaste,
    kEquivalentOverhead,
    kEquivalentProjectedOverhead,
    kEquivalentWaste,
    kFigures,
  };

  // Which of a request's rows.
  struct Place {
    std::string_view list;
    int64_t revision = 0;
    std::string_view lever;
    std::string_view cause;
    // Of the entry's bill, which has the rest of the key.
    size_t line = 0;
  };

  // Adds `counts` to that row and to `posted`.
  void Add(const Entry& entry, const Place& place, const v1::Counts& counts, v1::Counts& posted);
  v1::Counts Round(const BillLine& line);
  v1::Counts Round(const Saving& saving, bool subscription);
  int64_t Micros(Figure figure, pricing::Picos amount);
  void PostDeferral(const Entry& entry, v1::Counts& posted);
  void PostMiss(const Entry& entry, v1::Counts& posted);

  std::unordered_map<uint64_t, v1::LedgerRow> rows_;
  std::array<int64_t, kFigures> remainders_{};
};

}  // namespace secateur::agent
