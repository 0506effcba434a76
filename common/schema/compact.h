#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Rewrites that make a tool's parameter schema shorter.
namespace secateur::schema {

// A conversation's pin stores this. Whoever changes what Compact returns for any input adds a
// version, and keeps the bytes of the earlier ones.
inline constexpr int kCompactVersion = 1;

// A schema that is nested deeper is left as it is.
inline constexpr int kMaxDepth = 64;

struct Rewrites {
  // `anyOf` of bare constants becomes `enum`, where the two mean the same.
  bool enums = false;
  // The keyword `pattern` goes.
  bool patterns = false;
  // The provider holds the model's output to the schema for a reason that the definition does not
  // show: Responses with no `strict`, or Gemini's mode ANY or VALIDATED. Then patterns stay. A
  // definition that says `strict: true` is always taken to be constrained.
  bool constrained = false;
  int version = kCompactVersion;
};

// `definition` is one tool, in any dialect. The result has every byte outside the rewritten spans,
// and is shorter. There is none if nothing applies, the text is not JSON or the version is unknown.
std::optional<std::string> Compact(std::string_view definition, const Rewrites& rewrites);

// The regular expression of each `pattern` keyword, as JSON, whether or not it could go.
std::vector<std::string> Patterns(std::string_view definition);

}  // namespace secateur::schema
