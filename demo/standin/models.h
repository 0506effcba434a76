#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "demo/standin/provider.h"

// What vendors publish about their models.
namespace secateur::standin {

enum class Binding {
  kNone,
  // Stale thinking is refused for some accounts and read for others.
  kMayRefuse,
  kRefuses,
};

enum class CacheKind {
  // Claude: only where the request has breakpoints.
  kExplicit,
  // GPT-5.6 and later: a breakpoint after the newest message unasked. Writes are billed.
  kImplicitBreakpoint,
  // Earlier GPT and Gemini: any shared prefix. Writes are free.
  kAutomatic,
};

struct Model {
  CacheKind cache = CacheKind::kAutomatic;
  int64_t least_cached = 1024;
  Binding binding = Binding::kNone;
  bool refuses_forced_tools = false;
  // Claude from 4.5 takes `defer_loading`, and GPT from 5.4 `additional_tools`.
  bool loads_tools = false;
  // Gemini 3 and later want their signatures back.
  bool signs_calls = false;
};

// Both take a name as a request spells it, with a cloud's prefix or a date.
Model DescribeModel(std::string_view name);
// In billionths of a dollar; unset for a model without rates.
std::optional<int64_t> Charge(std::string_view name, const Tokens& tokens);

}  // namespace secateur::standin
