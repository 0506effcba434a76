#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

#include "secateur/v1/ledger.pb.h"

// What a usage answer can be split by.
namespace secateur::ledger {

enum class GroupBy {
  // Only a server knows these two. The rest are in a row's key.
  kHost,
  kLabel,
  kCaller,
  kModel,
  kEndpoint,
  kClient,
  kBilling,
  kList,
  kRevision,
  kLever,
  kCause,
  kCorrection,
};

struct Grouping {
  GroupBy by = GroupBy::kModel;
  // The label's key, or the caller's name.
  std::string name;

  bool IsOfHosts() const { return by == GroupBy::kHost || by == GroupBy::kLabel; }
  bool operator==(const Grouping&) const = default;
};

inline constexpr size_t kMaxGroupings = 3;

// The most names under which one host reports its callers.
inline constexpr int kMaxCallerNames = 4;
// Up to 32 lower-case letters, digits, `-` and `_`.
bool IsCallerName(std::string_view name);

// From text such as "label:team,model". The empty text has none.
absl::StatusOr<std::vector<Grouping>> ParseGroupings(std::string_view text);
std::string FormatGroupings(std::span<const Grouping> groupings);

// Empty if the row has no value for it, as for any grouping that IsOfHosts.
std::string ValueOf(const v1::LedgerKey& key, const Grouping& grouping);

// INVALID_ARGUMENT, with the nearest of `known`, unless that has the label's key or caller's name.
// Otherwise a slip would put everything under "(none)", and look like an answer.
absl::Status ExpectKnown(const Grouping& grouping, std::span<const std::string> known);

}  // namespace secateur::ledger
