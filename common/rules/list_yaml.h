#pragma once

#include <string>
#include <vector>

#include "common/yaml/writer.h"
#include "common/yaml/yaml.h"
#include "secateur/v1/lists.pb.h"

// The part of a list that a host's file and the fleet's write alike: the fields of fields.h.
namespace secateur::rules {

// The keys that ReadListFields reads, after `others`: what to pass to Node::ExpectKeys.
std::vector<std::string> ListFieldKeys(std::vector<std::string> others = {});

// Reads the fields into `list`, which has its name, and validates it. A failure names the line.
absl::Status ReadListFields(const yaml::Node& node, v1::ToolList& list);

// Writes the fields that have entries into a map that is open.
void WriteListFields(const v1::ToolList& list, yaml::Writer& writer);

}  // namespace secateur::rules
