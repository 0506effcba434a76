#pragma once

#include "common/json/document.h"

namespace secateur::schema {

// The parts of a tool definition, in any dialect or as MCP lists it. Each may be missing.
struct Definition {
  explicit Definition(json::Value tool);

  json::Value name;
  json::Value description;
  json::Value parameters;
  bool strict = false;
  // A Responses function with no `strict`, which the provider makes strict if its schema allows.
  bool strict_if_simple = false;
  // It may be Gemini's subset of OpenAPI, whose `enum` takes only strings.
  bool maybe_openapi = false;
};

}  // namespace secateur::schema
