#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "common/json/document.h"
#include "common/schema/definition.h"

namespace secateur::schema {

// Which parts of a tool's schema are in use. Generators often copy all of an API's definitions
// into every tool, though a tool refers to few of them.
//
// The schema is divided into blocks: one for each entry of a `$defs` or `definitions`, and the
// root's for the rest. The root's block is in use, and so is a block that a used one refers to,
// points inside, or names in its text. Taking out the other blocks leaves every reference that
// remains with the same target.
class References {
 public:
  struct Subschema {
    json::Value value;
    // Its key in `properties`, `$defs` or `definitions`, if that is where it stands.
    json::Value name;
    size_t block = 0;
  };

  explicit References(const Definition& tool);

  // False if a reference has no one target inside the schema, if a key stands twice, or if the
  // schema is too deep. Nothing else here may then be relied on.
  bool resolved() const { return resolved_; }

  // Every subschema in use that is an object.
  const std::vector<Subschema>& used() const { return subschemas_; }

  // The entries of a used subschema's `$defs` or `definitions` that are not in use.
  std::vector<json::Value> Unused(json::Value definitions) const;

  // Whether a reference in use points at `value` or inside it.
  bool IsReferenced(json::Value value) const;

 private:
  struct Block {
    size_t parent = 0;
    // The values of its `$ref` keywords, and later their targets.
    std::vector<json::Value> references;
    // What its text may be calling a definition.
    std::vector<std::string> mentions;
    bool used = false;
  };
  // An array's or object's items, by the segment of a pointer that selects each.
  using Index = std::map<std::string, json::Value, std::less<>>;

  void Walk(Subschema schema, int depth);
  void WalkKeyword(const Subschema& schema, json::Value member, int depth);
  void ReadText(json::Value value, size_t block, bool extension, int depth);
  void AddAnchor(std::string name, json::Value schema);
  const Index& IndexOf(json::Value container);
  json::Value Resolve(json::Value reference);
  void MarkUsed();

  json::Value root_;
  bool resolved_ = true;
  std::vector<Subschema> subschemas_;
  std::vector<Block> blocks_;
  std::multimap<std::string, size_t> blocks_by_name_;
  Index anchors_;
  // These go by a value's first byte.
  std::map<const char*, size_t> block_of_;
  std::map<const char*, Index> indexes_;
  std::set<const char*> targets_;
};

// Whether `member` of a schema is `$defs` or `definitions`.
bool HoldsDefinitions(json::Value member);

}  // namespace secateur::schema
