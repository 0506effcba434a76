#include "common/pricing/import.h"

#include <algorithm>
#include <charconv>
#include <map>

#include <absl/strings/ascii.h>
#include <boost/json.hpp>

#include "common/base/status.h"
#include "common/base/text.h"
#include "common/pricing/decimal.h"
#include "common/pricing/limits.h"
#include "common/pricing/tiers.h"
#include "common/pricing/vendor_rules.h"

namespace secateur::pricing {
namespace {

namespace json = boost::json;

const std::vector<std::string> kProviders = {"anthropic", "openai",   "gemini",
                                             "azure*",    "bedrock*", "vertex_ai*"};
const std::vector<std::string> kModes = {"chat", "responses"};
constexpr char kLicence[] =
    "LiteLLM's price map is under the MIT licence, Copyright (c) 2023 Berri AI";

// Longer names first, since each is matched as a prefix.
constexpr std::pair<std::string_view, TierIndex> kRateFields[] = {
    {"input_cost_per_token", kInput},
    {"output_cost_per_token", kOutput},
    {"cache_read_input_token_cost", kCacheRead},
    {"cache_creation_input_token_cost_above_1hr", kLongWrite},
    {"cache_creation_input_token_cost_above_12hr", kLongWrite},
    {"cache_creation_input_token_cost", kShortWrite}};

constexpr std::pair<std::string_view, std::string_view> kServiceTiers[] = {
    {"", ""},
    {"_priority", "priority"},
    {"_flex", "flex"},
    {"_batches", "batch"},
    {"_ultrafast", "ultrafast"}};

// By service tier, then prompt size, so that the standard band comes first.
using BandKey = std::pair<std::string, int64_t>;
using Bands = std::map<BandKey, v1::Rates>;

bool ConsumePrefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

// Reads what follows a rate's name, such as "_above_200k_tokens_priority".
std::optional<BandKey> ReadBand(std::string_view suffix) {
  int32_t thousands = 0;
  if (ConsumePrefix(suffix, "_above_")) {
    const auto parsed = std::from_chars(suffix.data(), suffix.data() + suffix.size(), thousands);
    suffix.remove_prefix(parsed.ptr - suffix.data());
    if (!ConsumePrefix(suffix, "k_tokens")) return std::nullopt;
  }
  for (const auto& [spelling, name] : kServiceTiers) {
    if (suffix == spelling) return BandKey{name, int64_t{1000} * thousands};
  }
  return std::nullopt;
}

absl::StatusOr<int64_t> ReadNumber(std::string_view field, const json::value& value, int power,
                                   absl::Status (*check)(int64_t)) {
  const std::optional<int64_t> number =
      value.is_number() ? Scaled(value.to_number<double>(), power) : std::nullopt;
  if (!number)
    return Invalid("{} must be a number, without quotes, such as 3e-06", Printable(field));
  RETURN_IF_ERROR(Within(Printable(field), check(*number)));
  return *number;
}

absl::Status AnyCount(int64_t) { return absl::OkStatus(); }

absl::Status ReadRates(const json::object& entry, int64_t above, Bands& bands) {
  for (const auto& field : entry) {
    std::string_view rest = field.key();
    const auto* known = std::ranges::find_if(
        kRateFields, [&](const auto& rate) { return ConsumePrefix(rest, rate.first); });
    if (known == std::end(kRateFields) || field.value().is_null()) continue;
    std::optional<BandKey> band = ReadBand(rest);
    if (!band) continue;
    band->second += above;
    ASSIGN_OR_RETURN(const int64_t rate, ReadNumber(field.key(), field.value(), 12, CheckRate));
    (bands[*band].*kTiers[known->second].set)(rate);
  }
  return absl::OkStatus();
}

const json::value* At(const json::value& entry, std::string_view pointer) {
  boost::system::error_code missing;
  const json::value* value = entry.find_pointer(pointer, missing);
  return value != nullptr && !value->is_null() ? value : nullptr;
}

std::string TextAt(const json::value& entry, std::string_view pointer) {
  const json::value* value = At(entry, pointer);
  return value != nullptr && value->is_string() ? Lowercase(Trim(value->get_string())) : "";
}

absl::Status ReadBands(const json::value& entry, v1::ModelPrice& row) {
  Bands bands;
  RETURN_IF_ERROR(ReadRates(entry.get_object(), 0, bands));
  if (const json::value* ranges = At(entry, "/tiered_pricing"); ranges && ranges->is_array()) {
    for (const json::value& range : ranges->get_array()) {
      const json::value* start = At(range, "/range/0");
      if (start == nullptr || !range.is_object()) return Invalid("tiered_pricing lacks a range");
      ASSIGN_OR_RETURN(const int64_t above, ReadNumber("range", *start, 0, AnyCount));
      RETURN_IF_ERROR(ReadRates(range.get_object(), above, bands));
    }
  }
  // Maps write zeros for a price that they do not know.
  const v1::Rates& standard = bands[{"", 0}];
  if (standard.input() == 0 && standard.output() == 0) return absl::OkStatus();
  for (const auto& [key, rates] : bands) {
    v1::RateBand& band = *row.add_bands();
    band.set_service_tier(key.first);
    band.set_above_tokens(key.second);
    *band.mutable_rates() = rates;
  }
  return absl::OkStatus();
}

absl::Status ReadExtras(const json::value& entry, v1::ModelPrice& row) {
  static constexpr std::pair<const char*, std::string_view> kMultipliers[] = {
      {"eu", "/regional_processing_uplift_multiplier_eu"},
      {"us", "/regional_processing_uplift_multiplier_us"},
      {"regional", "/regional_endpoint_uplift_multiplier"},
      {"us", "/provider_specific_entry/us"},
      {"fast", "/provider_specific_entry/fast"}};
  for (const auto& [name, pointer] : kMultipliers) {
    const json::value* value = At(entry, pointer);
    if (value == nullptr) continue;
    ASSIGN_OR_RETURN(const int64_t factor,
                     ReadNumber(pointer.substr(1), *value, 6, CheckMultiplier));
    v1::RateMultiplier& multiplier = *row.add_multipliers();
    multiplier.set_name(name);
    multiplier.set_millionths(factor);
  }
  // Medium is the size that a request gets unless it asks for another.
  if (const auto* fee = At(entry, "/search_context_cost_per_query/search_context_size_medium")) {
    ASSIGN_OR_RETURN(const int64_t micros,
                     ReadNumber("search_context_cost_per_query", *fee, 6, CheckSearchFee));
    row.set_search_micros(micros);
  }
  if (const json::value* minimum = At(entry, "/prompt_cache_min_tokens")) {
    ASSIGN_OR_RETURN(const int64_t tokens,
                     ReadNumber("prompt_cache_min_tokens", *minimum, 0, AnyCount));
    row.set_min_cache_tokens(tokens);
  }
  return absl::OkStatus();
}

std::string Place(const PriceMap& map, size_t offset) {
  const std::string_view before = std::string_view(map.json).substr(0, offset);
  return fmt::format("{}:{}", map.file, 1 + std::ranges::count(before, '\n'));
}

std::string Remark(const PriceMap& map, const std::string& model, std::string_view text) {
  return fmt::format("{}: {}: {}", Place(map, map.json.find('"' + model + '"')), Printable(model),
                     text);
}

// Why the entry is left out, if its `field` seems to have been meant as one of `wanted`.
std::optional<std::string> Misspelling(const json::value& entry, const std::string& field,
                                       const std::vector<std::string>& wanted) {
  const std::string written = TextAt(entry, "/" + field);
  const auto said = fmt::format("{} is \"{}\"", field, Printable(written));
  if (!std::ranges::all_of(written, absl::ascii_isascii)) return said + ", which is not ASCII";
  const std::optional<std::string> meant = Nearest(written, wanted);
  if (!meant) return std::nullopt;
  return fmt::format("{}; did you mean {}?", said, *meant);
}

absl::StatusOr<json::object> ParseMap(const PriceMap& map) {
  const std::string_view text = WithoutByteOrderMark(map.json);
  json::parser parser;
  boost::system::error_code error;
  const size_t read = parser.write(text.data(), text.size(), error);
  if (error) {
    return Invalid("{}: not JSON ({}); it must be UTF-8, with no comments or trailing commas",
                   Place(map, map.json.size() - text.size() + read), error.message());
  }
  json::value root = parser.release();
  if (!root.is_object()) return Invalid("{}:1: a price map is an object of models", map.file);
  return std::move(root.get_object());
}

}  // namespace

absl::StatusOr<Imported> Import(const std::vector<PriceMap>& maps,
                                const std::vector<std::string>& more_providers) {
  std::map<std::string, std::pair<json::value, const PriceMap*>> entries;
  for (const PriceMap& map : maps) {
    ASSIGN_OR_RETURN(json::object models, ParseMap(map));
    for (auto& model : models) entries[model.key()] = {std::move(model.value()), &map};
  }
  entries.erase("sample_spec");

  std::vector<std::string> providers = kProviders;
  providers.insert(providers.end(), more_providers.begin(), more_providers.end());
  std::vector<std::string> provider_names = providers;
  for (std::string& name : provider_names) std::erase(name, '*');

  Imported imported;
  imported.table.set_licence(kLicence);
  for (const auto& found : entries) {
    const std::string& name = found.first;
    const json::value& entry = found.second.first;
    const PriceMap* map = found.second.second;
    if (!entry.is_object()) continue;
    const auto refuse = [&](const std::optional<std::string>& cause) {
      if (cause) imported.refused.push_back(Remark(*map, name, *cause));
      return cause.has_value();
    };
    if (const std::string mode = TextAt(entry, "/mode");
        !mode.empty() && !AnyGlobMatches(kModes, mode)) {
      refuse(Misspelling(entry, "mode", kModes));
      continue;
    }
    if (const std::string provider = TextAt(entry, "/litellm_provider");
        !provider.empty() && !AnyGlobMatches(providers, provider)) {
      imported.of_other_providers +=
          !refuse(Misspelling(entry, "litellm_provider", provider_names));
      continue;
    }
    v1::ModelPrice row;
    row.set_name(name);
    absl::Status status = ReadBands(entry, row);
    status.Update(ReadExtras(entry, row));
    if (!status.ok()) {
      refuse(std::string(Message(status)));
      continue;
    }
    for (const auto& field : entry.get_object()) {
      if (field.value().is_null() && field.key().contains("cost")) {
        imported.null_prices.push_back(Remark(*map, name, Printable(field.key()) + " is null"));
      }
    }
    if (row.bands().empty()) {
      ++imported.without_rates;
      continue;
    }
    *imported.table.add_models() = std::move(row);
  }
  if (imported.table.models().empty()) {
    if (!imported.refused.empty()) return absl::InvalidArgumentError(imported.refused[0]);
    if (!imported.null_prices.empty()) return absl::InvalidArgumentError(imported.null_prices[0]);
    return Invalid("found no chat model with input_cost_per_token or output_cost_per_token{}",
                   imported.of_other_providers > 0 ? "; name other providers with --provider" : "");
  }
  ApplyVendorRules(imported.table);
  return imported;
}

}  // namespace secateur::pricing
