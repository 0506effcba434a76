#pragma once

#include <string_view>

#include "common/json/document.h"

namespace secateur::schema {

// A keyword whose value holds subschemas.
struct Applicator {
  std::string_view keyword;
  // Its value maps names to subschemas. Otherwise it is a subschema, or an array of them.
  bool named = false;
  // Its subschemas' verdicts are negated, counted or branched on.
  bool tests = false;
};

// Null if `key` is no such keyword.
const Applicator* FindApplicator(json::Value key);

}  // namespace secateur::schema
