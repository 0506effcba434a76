#pragma once

#include <optional>
#include <string>
#include <string_view>

// The rewrite `schemas`. It only takes members out, so it can add no keyword that a provider
// refuses. Each function gives nothing if there is nothing to take, or a reference does not
// resolve.
namespace secateur::schema {

// `definition` without what neither restricts a value nor tells the model anything. `constrained`
// is as in Rewrites.
std::optional<std::string> WithoutRedundancy(std::string_view definition, bool constrained);

// `definition` without the definitions that nothing refers to, and otherwise as it is.
std::optional<std::string> WithUsedDefinitionsOnly(std::string_view definition);

}  // namespace secateur::schema
