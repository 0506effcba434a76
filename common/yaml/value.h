#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

namespace secateur::yaml {

// The tree behind Node. An alias shares its anchor's value.
struct Value {
  enum class Kind { kNull, kScalar, kList, kMap };

  Kind kind = Kind::kNull;
  int line = 1;
  size_t offset = 0;
  bool flow = false;
  std::string text;
  // A map's keys, one for each child.
  std::vector<std::shared_ptr<const Value>> keys;
  std::vector<std::shared_ptr<const Value>> children;
};

}  // namespace secateur::yaml
