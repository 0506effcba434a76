#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "common/pricing/limits.h"
#include "secateur/v1/pricing.pb.h"

namespace secateur::pricing {

// The table in the binary. It is parsed on the first call, from
// any thread.
const v1::RateTable& BundledTable();

// The text form in which it is kept: a header, then a line for each model.
std::string PrintTable(const v1::RateTable& table);

// In millionths, for a region or a speed.
std::optional<int64_t> MultiplierOf(const v1::ModelPrice& row, std::string_view name);

// A model's list price. It points into the Table that found it.
struct Listing {
  const v1::ModelPrice* row = nullptr;
  // Where the row came from.
  const v1::RateTable* table = nullptr;
  // The glob that matched, where the model has no row and `row` is its family's newest member.
  std::string family;
  // For a regional endpoint whose surcharge is not in `row` yet.
  int64_t uplift_millionths = kMillion;
  // For a request that ran in the US, where `row` has no multiplier for that.
  int64_t us_millionths = kMillion;
};

// List prices by name. Immutable, so thread-safe.
class Table {
 public:
  // The rows of `imported` stand in for the bundled ones of the same name.
  explicit Table(v1::RateTable imported = {});
  Table(const Table&) = delete;
  Table& operator=(const Table&) = delete;

  // An exact row, else one for the name less its decorations, else a Claude family's. `host` may
  // have a port.
  std::optional<Listing> Find(std::string_view host, std::string_view model) const;

 private:
  void FindFamilies();
  void FindVersions();
  void FindUplifts();
  int64_t Uplift(const std::string& region, const std::string& bare_name) const;

  v1::RateTable imported_;
  std::unordered_map<std::string, Listing> rows_;
  std::map<std::string, Listing> families_;
  // By Bedrock region and Claude model. The empty model holds the region's highest.
  std::map<std::string, std::map<std::string, int64_t>> uplifts_;
};

}  // namespace secateur::pricing
