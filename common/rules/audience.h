#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "common/rules/selector.h"

// A list's `hosts` may have terms about callers, as in `env=ci,caller:team=web`. The server judges
// the other terms for each host, and the agent these for each request.
namespace secateur::rules {

// Each is a selector: `selector` without its terms about callers, and those alone.
std::string HostTerms(std::string_view selector);
std::string CallerTerms(std::string_view selector);

// The terms about callers of one list.
class CallerFilter {
 public:
  explicit CallerFilter(std::string_view selector);

  // `callers` has each name that the host knows, with an empty value if the request has none.
  // Nothing if a term is about another name, since then nobody can tell.
  std::optional<bool> Matches(
      const std::vector<std::pair<std::string, std::string>>& callers) const;

  bool empty() const { return terms_.empty(); }

 private:
  std::vector<Selector> terms_;
};

}  // namespace secateur::rules
