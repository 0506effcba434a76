#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/yaml/yaml.h"

// Changes one value of a file and keeps its other bytes: comments, line ends, quotes and style.
// `map` was parsed from `text`. YAML has forms that these do not follow, such as anchors and text
// over several lines, so parse the result and check it before saving it.
namespace secateur::yaml {

// `value` is YAML on one line. It replaces a scalar or an empty value, or is added as a new key.
std::string PatchValue(std::string_view text, const Node& map, std::string_view key,
                       std::string_view value);

// Makes `key` a list of `strings`. Those that it already has stay where and as they are.
std::string PatchStrings(std::string_view text, const Node& map, std::string_view key,
                         const std::vector<std::string>& strings);

// `scalar` replaced by `value`, which is YAML on one line.
std::string PatchScalar(std::string_view text, const Node& scalar, std::string_view value);

// `text` followed by `lines`, which take its line ends.
std::string AppendLines(std::string_view text, std::string_view lines);

// As `[a, "b*"]`.
std::string FlowList(const std::vector<std::string>& strings);

}  // namespace secateur::yaml
