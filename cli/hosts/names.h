#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include <google/protobuf/repeated_ptr_field.h>

#include "common/base/text.h"

namespace secateur::cli {

// The first few, for a message.
inline std::string SomeNames(const google::protobuf::RepeatedPtrField<std::string>& names) {
  constexpr int kShown = 10;
  std::vector<std::string> shown(names.begin(), names.begin() + std::min(names.size(), kShown));
  if (names.size() > kShown) shown.emplace_back("...");
  return Printable(Join(shown));
}

}  // namespace secateur::cli
