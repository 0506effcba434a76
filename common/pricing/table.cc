#include "common/pricing/table.h"

#include <algorithm>
#include <utility>
#include <vector>

#include <google/protobuf/text_format.h>

#include "common/base/embedded.h"
#include "common/base/text.h"
#include "common/pricing/names.h"
#include "common/pricing/vendor_rules.h"

namespace secateur::pricing {

std::span<const EmbeddedFile> BundledFiles();

namespace {

int64_t InputRate(const Listing& listing) {
  return listing.row->bands().empty() ? 0 : listing.row->bands(0).rates().input();
}

bool IsVersionNumber(const std::string& part) {
  return part.size() <= 2 && part.find_first_not_of("0123456789") == std::string::npos;
}

}  // namespace

const v1::RateTable& BundledTable() {
  static const v1::RateTable* const kTable = [] {
    auto* table = new v1::RateTable;
    if (!google::protobuf::TextFormat::ParseFromString(std::string(BundledFiles()[0].contents),
                                                       table)) {
      std::abort();
    }
    return table;
  }();
  return *kTable;
}

std::string PrintTable(const v1::RateTable& table) {
  v1::RateTable header = table;
  header.clear_models();
  std::string text;
  google::protobuf::TextFormat::Printer printer;
  static_cast<void>(printer.PrintToString(header, &text));
  printer.SetSingleLineMode(true);
  for (const v1::ModelPrice& row : table.models()) {
    std::string line;
    static_cast<void>(printer.PrintToString(row, &line));
    text += "models { " + line + "}\n";
  }
  return text;
}

std::optional<int64_t> MultiplierOf(const v1::ModelPrice& row, std::string_view name) {
  for (const v1::RateMultiplier& multiplier : row.multipliers()) {
    if (EqualsIgnoringCase(multiplier.name(), name)) return multiplier.millionths();
  }
  return std::nullopt;
}

Table::Table(v1::RateTable imported) : imported_(std::move(imported)) {
  // It may have been imported before a rule was known.
  ApplyVendorRules(imported_);
  for (const v1::RateTable* table : {&BundledTable(), &std::as_const(imported_)}) {
    for (const v1::ModelPrice& row : table->models()) rows_[Lowercase(row.name())] = {&row, table};
  }
  FindFamilies();
  FindUplifts();
  FindVersions();
}

void Table::FindFamilies() {
  std::map<std::string, std::vector<int>> newest;
  for (const auto& [name, listing] : rows_) {
    if (!name.starts_with("claude-")) continue;
    // claude-FAMILY-MAJOR, or claude-FAMILY-MAJOR-MINOR.
    const std::vector<std::string> parts = SplitList(name, '-');
    if (parts.size() < 3 || IsVersionNumber(parts[1]) ||
        !std::all_of(parts.begin() + 2, parts.end(), IsVersionNumber)) {
      continue;
    }
    std::vector<int> version;
    for (size_t i = 2; i < parts.size(); ++i) version.push_back(std::stoi(parts[i]));
    const std::string glob = "*claude-" + parts[1] + "-*";
    if (version <= newest[glob]) continue;
    newest[glob] = version;
    families_[glob] = {listing.row, listing.table, glob};
  }
}

// A Claude that is listed only with a date, or only by a cloud, also answers to its bare version.
void Table::FindVersions() {
  std::map<std::string, Listing> by_name;
  for (const auto& [name, listing] : rows_) {
    if (name.starts_with("claude-") || name.starts_with("anthropic.claude-")) {
      by_name.emplace(name, listing);
    }
  }
  // Backwards, so that the vendor's own row comes before Bedrock's, and a later date first.
  for (auto row = by_name.rbegin(); row != by_name.rend(); ++row) {
    rows_.try_emplace(Spellings(row->first).back().name, row->second);
  }
}

void Table::FindUplifts() {
  for (const auto& [name, listing] : rows_) {
    const size_t dot = name.find(".anthropic.");
    if (dot == std::string::npos || name.find('/') != std::string::npos) continue;
    const auto plain = rows_.find(name.substr(dot + 1));
    if (plain == rows_.end() || InputRate(plain->second) == 0) continue;
    const int64_t uplift = InputRate(listing) * kMillion / InputRate(plain->second);
    for (const std::string& model : {Spellings(name).back().name, std::string()}) {
      int64_t& highest = uplifts_[name.substr(0, dot)][model];
      highest = std::max(highest, uplift);
    }
  }
}

int64_t Table::Uplift(const std::string& region, const std::string& bare_name) const {
  if (region.empty() || !bare_name.starts_with("claude-")) return kMillion;
  // A country that the table has no rows for yet costs what all the others do.
  const auto models = uplifts_.find(uplifts_.contains(region) ? region : "us");
  if (models == uplifts_.end()) return kMillion;
  const auto own = models->second.find(bare_name);
  return own != models->second.end() ? own->second : models->second.at("");
}

std::optional<Listing> Table::Find(std::string_view host, std::string_view model) const {
  const std::vector<Spelling> spellings = Spellings(model);
  const Spelling& barest = spellings.back();
  std::vector<std::string> prefixes = TablePrefixes(host);
  prefixes.emplace_back();
  // Claude costs as much on Vertex's regional endpoints, and under a Bedrock id with no routing
  // prefix, which stays in one region, as under Bedrock's "us." ids. The table has no rows for
  // that.
  const bool on_bedrock = IsBedrockId(Lowercase(model));
  const bool one_region = IsRegionalVertex(host) || (on_bedrock && barest.dropped_region.empty());
  const auto in_region = [&](Listing listing, const std::string& region) {
    const v1::ModelPrice& row = *listing.row;
    if (on_bedrock && row.name().starts_with("gpt-") && region != "global") {
      // The row is OpenAI's own, whose surcharge for a region Bedrock passes on.
      listing.uplift_millionths = MultiplierOf(row, "us").value_or(kMillion);
    } else if (!GlobMatches("bedrock/*-*/*", row.name())) {
      // A row of that other form is for one region, and has its surcharge in it.
      listing.uplift_millionths = Uplift(one_region ? "us" : region, barest.name);
    }
    listing.us_millionths = Uplift("us", barest.name);
    return listing;
  };
  for (const Spelling& spelling : spellings) {
    for (const std::string& prefix : prefixes) {
      const auto row = rows_.find(prefix + spelling.name);
      if (row == rows_.end()) continue;
      return in_region(row->second, spelling.dropped_region);
    }
  }
  for (const auto& [glob, listing] : families_) {
    if (GlobMatches(glob, barest.name)) return in_region(listing, barest.dropped_region);
  }
  return std::nullopt;
}

}  // namespace secateur::pricing
