#include "common/rules/audience.h"

#include <algorithm>

#include "common/base/text.h"

namespace secateur::rules {
namespace {

constexpr const char* kPrefix = "caller:";

// A comma ends a term only where what stands before it is a whole one.
std::vector<std::string> TermsOf(std::string_view selector, bool about_callers) {
  std::vector<std::string> terms;
  size_t start = 0;
  for (size_t end = 0; end <= selector.size(); ++end) {
    const std::string_view term = Trim(selector.substr(start, end - start));
    if (end < selector.size() && (selector[end] != ',' || !Selector::Parse(term).ok())) continue;
    const std::string_view key = Trim(term.substr(term.starts_with('!') ? 1 : 0));
    if (!term.empty() && key.starts_with(kPrefix) == about_callers) terms.emplace_back(term);
    start = end + 1;
  }
  return terms;
}

bool HasCallers(std::string_view selector) {
  return selector.find(kPrefix) != std::string_view::npos;
}

}  // namespace

std::string HostTerms(std::string_view selector) {
  return HasCallers(selector) ? Join(TermsOf(selector, false), ",") : std::string(selector);
}

std::string CallerTerms(std::string_view selector) {
  return HasCallers(selector) ? Join(TermsOf(selector, true), ",") : "";
}

CallerFilter::CallerFilter(std::string_view selector) {
  if (!HasCallers(selector)) return;
  for (const std::string& term : TermsOf(selector, true)) {
    terms_.push_back(Selector::Parse(term).value_or(Selector()));
  }
}

std::optional<bool> CallerFilter::Matches(
    const std::vector<std::pair<std::string, std::string>>& callers) const {
  bool matches = true;
  for (const Selector& term : terms_) {
    const auto caller = std::ranges::find_if(
        callers, [&](const auto& known) { return term.Mentions(kPrefix + known.first); });
    if (caller == callers.end()) return std::nullopt;
    Labels labels;
    if (!caller->second.empty()) labels[kPrefix + caller->first] = caller->second;
    matches &= term.Matches(labels);
  }
  return matches;
}

}  // namespace secateur::rules
