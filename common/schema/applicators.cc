#include "common/schema/applicators.h"

#include <algorithm>

namespace secateur::schema {
namespace {

// Pinned rewrites depend on this table: a new entry needs a new kCompactVersion.
constexpr Applicator kApplicators[] = {
    {"properties", true},
    {"patternProperties", true},
    {"$defs", true},
    {"definitions", true},
    {"dependentSchemas", true},
    {"dependencies", true},
    {"items"},
    {"prefixItems"},
    {"additionalItems"},
    {"additionalProperties"},
    {"unevaluatedItems"},
    {"unevaluatedProperties"},
    {"propertyNames"},
    {"allOf"},
    {"anyOf"},
    {"then"},
    {"else"},
    {"oneOf", false, true},
    {"not", false, true},
    {"if", false, true},
    {"contains", false, true},
};

}  // namespace

const Applicator* FindApplicator(json::Value key) {
  const auto* found = std::ranges::find_if(
      kApplicators, [&](const Applicator& each) { return key.Is(each.keyword); });
  return found == std::end(kApplicators) ? nullptr : found;
}

}  // namespace secateur::schema
