#pragma once

#include <set>
#include <vector>

#include "common/json/document.h"

namespace secateur::schema {

// Where a JSON Schema has subschemas, as opposed to names and data, and which may be loosened.
class Survey {
 public:
  explicit Survey(json::Value root);

  // Every subschema that is an object, the root included, in the order of the text.
  const std::vector<json::Value>& schemas() const { return schemas_; }

  // False if the schema is too deep or has a reference that does not resolve inside it.
  bool complete() const { return complete_; }

  // Whether making `schema` accept more could make the root accept less, as under `not`, `if` or
  // `oneOf`.
  bool IsTested(json::Value schema) const { return tested_.contains(schema.Raw().data()); }

  // Whether a reference points at `schema`.
  bool IsReferenced(json::Value schema) const { return referenced_.contains(schema.Raw().data()); }

 private:
  struct Visit {
    json::Value schema;
    bool tested;
  };

  void Walk(Visit visit, int depth, bool by_reference);
  void Follow(json::Value reference, bool tested);

  json::Value root_;
  std::vector<json::Value> schemas_;
  bool complete_ = true;
  std::vector<Visit> references_;
  // By first byte.
  std::set<const char*> seen_;
  std::set<const char*> tested_;
  std::set<const char*> referenced_;
};

}  // namespace secateur::schema
