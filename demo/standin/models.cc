#include "demo/standin/models.h"

#include <algorithm>
#include <initializer_list>

#include "common/base/text.h"

namespace secateur::standin {
namespace {

// Billionths of a dollar a token, in the order of Tokens.
using Rates = Tokens;

struct Tariff {
  std::string_view model;
  Rates rates;
  // A longer prompt moves the whole request to `long_rates`.
  int64_t long_prompt = INT64_MAX;
  Rates long_rates;
};

constexpr Tariff kTariffs[] = {
    {"claude-fable-5-2", {8000, 200, 10000, 16000, 40000}},
    {"claude-haiku-4-5", {1000, 100, 1250, 2000, 5000}},
    {"claude-haiku-5-5", {100, 10, 125, 200, 500}, 100'000, {500, 50, 625, 1000, 2500}},
    {"claude-opus-5", {5000, 500, 6250, 10000, 25000}},
    {"claude-opus-5-5", {4000, 200, 5000, 8000, 20000}},
    {"claude-opus-5-6", {4000, 200, 5000, 8000, 20000}},
    {"claude-sonnet-4-5", {3000, 300, 3750, 6000, 15000}, 200'000, {6000, 600, 7500, 12000, 22500}},
    {"claude-sonnet-5", {2000, 200, 2500, 4000, 10000}},
    {"claude-sonnet-5-5", {2000, 100, 2500, 4000, 10000}},
    {"claude-sonnet-5-6", {2000, 100, 2500, 4000, 10000}},
    {"gemini-2.5-flash", {300, 30, 0, 0, 2500}},
    {"gemini-2.5-pro", {1250, 125, 0, 0, 10000}, 200'000, {2500, 250, 0, 0, 15000}},
    {"gemini-3.8-flash", {1500, 150, 0, 0, 7500}},
    {"gpt-4.1", {2000, 500, 0, 0, 8000}},
    {"gpt-5", {1250, 125, 0, 0, 10000}},
    {"gpt-5-codex", {1250, 125, 0, 0, 10000}},
    {"gpt-5.5", {5000, 500, 0, 0, 30000}, 272'000, {10000, 1000, 0, 0, 45000}},
    {"gpt-6.1-sol", {2000, 100, 2500, 5000, 10000}, 272'000, {4000, 200, 5000, 10000, 15000}},
    {"gpt-6.3-astra", {8000, 400, 10000, 20000, 40000}, 272'000, {16000, 800, 20000, 40000, 60000}},
};

std::string_view BareName(std::string_view name) {
  if (const size_t at = name.find("claude-"); at != std::string_view::npos) name.remove_prefix(at);
  for (const std::string_view suffix : {"@", "[", "-20", "-v1"}) {
    name = name.substr(0, name.find(suffix));
  }
  return name;
}

bool IsAmong(std::string_view name, std::initializer_list<std::string_view> patterns) {
  return std::ranges::any_of(patterns, [&](auto pattern) { return GlobMatches(pattern, name); });
}

Model DescribeClaude(std::string_view name) {
  Model model{.cache = CacheKind::kExplicit};
  if (IsAmong(name, {"*-opus-4-5", "*-opus-4-6", "*-haiku-4-5"})) model.least_cached = 4096;
  if (name == "claude-opus-4-7") model.least_cached = 2048;
  if (IsAmong(name, {"*-opus-5", "*-fable-5", "*-5-?"})) model.least_cached = 512;
  if (IsAmong(name, {"*-fable-5-1", "*-5-5"})) {
    model.binding = Binding::kMayRefuse;
  } else if (GlobMatches("*-5-?", name)) {
    model.binding = Binding::kRefuses;
  }
  model.loads_tools = IsAmong(name, {"*-4-5", "*-4-6", "*-4-7", "*-4-8", "*-5", "*-5-?"}) &&
                      !name.starts_with("claude-3");
  model.refuses_forced_tools =
      IsAmong(name, {"*-opus-5-5", "*-opus-5-6", "*-sonnet-5-5", "*-fable-5-1"});
  return model;
}

}  // namespace

Model DescribeModel(std::string_view name) {
  name = BareName(name);
  if (name.starts_with("claude-")) return DescribeClaude(name);
  if (name.starts_with("gemini-2")) return {.least_cached = 2048};
  if (name.starts_with("gemini-")) return {.least_cached = 4096, .signs_calls = true};
  if (IsAmong(name, {"gpt-5.6*", "gpt-6*"})) {
    return {.cache = CacheKind::kImplicitBreakpoint, .loads_tools = true};
  }
  return {.loads_tools = IsAmong(name, {"gpt-5.4*", "gpt-5.5*"})};
}

std::optional<int64_t> Charge(std::string_view name, const Tokens& tokens) {
  const Tariff* tariff = std::ranges::find(kTariffs, BareName(name), &Tariff::model);
  if (tariff == std::end(kTariffs)) return std::nullopt;
  const Rates& rates = tokens.Prompt() > tariff->long_prompt ? tariff->long_rates : tariff->rates;
  const int64_t nanos = tokens.input * rates.input + tokens.cache_read * rates.cache_read +
                        tokens.short_write * rates.short_write +
                        tokens.long_write * rates.long_write + tokens.output * rates.output;
  // A Bedrock id with no routing prefix stays in one region.
  const bool regional = IsAmong(name, {"us.*", "eu.*", "jp.*", "au.*", "anthropic.*"});
  return regional ? nanos * 11 / 10 : nanos;
}

}  // namespace secateur::standin
