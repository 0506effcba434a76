#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Rewrites that make a tool's parameter schema shorter.
namespace secateur::schema {

// A conversation's pin stores this. Whoever changes what Compact returns for any input adds a
// version, and keeps the bytes of the earlier ones. Version 1 ignores `schemas`, and is otherwise
// the same as version 2.
inline constexpr int kCompactVersion = 2;

// A schema that is nested deeper is left as it is.
inline constexpr int kMaxDepth = 64;

struct Rewrites {
  // `anyOf` of bare constants becomes `enum`, where the two mean the same.
  bool enums = false;
  // The keyword `pattern` goes.
  bool patterns = false;
  // What changes neither the values that the schema accepts nor what it tells the model goes:
  // unused definitions, `$comment`, and a `$schema`, `title` or other keyword that adds nothing.
  bool schemas = false;
  // The provider holds the model's output to the schema for a reason that the definition does not
  // show: Responses with no `strict`, or Gemini's mode ANY or VALIDATED. Then patterns stay. A
  // definition that says `strict: true` is always taken to be constrained.
  bool constrained = false;
  // The provider does so only if the schema is simple enough, so `schemas` leaves it whole. A
  // Responses function with no `strict` is always taken to be such a one.
  bool strict_if_simple = false;
  int version = kCompactVersion;
};

// `definition` is one tool, in any dialect. The result has every byte outside the rewritten spans,
// and is shorter. There is none if nothing applies, the text is not JSON or the version is unknown.
std::optional<std::string> Compact(std::string_view definition, const Rewrites& rewrites);

// Whether providers bill definitions that nothing refers to is unconfirmed, so callers count that
// part of a rewrite apart. Given what Compact made of `definition`, this is `definition` with only
// those taken out; none if the rewrite took out none. The step from `definition` to the result is
// the unconfirmed part, and the step from the result to `compacted` is the rest.
std::optional<std::string> WithoutUnusedDefinitions(std::string_view definition,
                                                    std::string_view compacted);

// The regular expression of each `pattern` keyword, as JSON, whether or not it could go.
std::vector<std::string> Patterns(std::string_view definition);

}  // namespace secateur::schema
