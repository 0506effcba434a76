#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include <absl/status/status.h>
#include <absl/time/civil_time.h>

#include "cli/reconcile/download.h"
#include "common/pricing/usage.h"

namespace secateur::reconcile {

// In place of a model.
inline constexpr std::string_view kSearches = "(web searches)";
inline constexpr std::string_view kOtherCharges = "(other charges)";

// A UTC day, and a model as its vendor writes it, without a date.
using Place = std::pair<absl::CivilDay, std::string>;

struct Figures {
  pricing::Tokens tokens;
  double micros = 0;
};

// What a vendor says that an organisation used and owes.
struct VendorReport {
  std::map<Place, Figures> figures;
  bool has_usage = false;
  bool has_costs = false;
  // Whose form its entries have, and the days that they are for.
  std::set<Vendor> vendors;
  std::set<absl::CivilDay> days;
  // The pages that have a successor, and those that have none.
  int continued_pages = 0;
  int last_pages = 0;
  // Hashes of the entries, so that a page which is given twice counts once.
  std::set<uint64_t> seen;
};

// Adds one page of a usage or cost report, or a JSON array of pages: Anthropic's, from its
// analytics API or the older one, or OpenAI's. They must be by day and by model. Returns in
// `next_page` what the last page gives to ask for more, or nothing.
absl::Status ReadPages(std::string_view text, VendorReport& report, std::string& next_page);

// Fails if saved pages cannot be the whole of that vendor's report for those days.
absl::Status CheckSaved(const VendorReport& report, Vendor vendor, const Days& days);

// Folds the spellings and dated snapshots of a model into one name.
std::string PlainModel(std::string_view name);

}  // namespace secateur::reconcile
