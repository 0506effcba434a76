#pragma once

#include <string>
#include <vector>

#include "common/yaml/yaml.h"
#include "secateur/v1/lists.pb.h"

// The part of a list that a host's file and the fleet's write alike.
namespace secateur::rules {

// The keys that ReadListFields reads, after `others`: what to pass to Node::ExpectKeys.
std::vector<std::string> ListFieldKeys(std::vector<std::string> others = {});

// Reads `clients`, `remove`, `keep`, `compact` and `paths` into `list`, which has its name, and
// validates it. A failure names the line.
absl::Status ReadListFields(const yaml::Node& node, v1::ToolList& list);

}  // namespace secateur::rules
