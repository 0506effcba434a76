#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "server/advice/impact.h"

namespace secateur::tools {

// What the fleet really has.
struct Vocabulary {
  std::vector<rules::ToolId> tools;
  // By key.
  std::map<std::string, std::set<std::string>> label_values;
};

// Whether FindSlips would look at `Vocabulary::tools`, which takes time to gather.
bool NamesNewTools(Change change);

// What a change adds that is valid, but probably not what its author meant.
std::vector<std::string> FindSlips(Change change, const Vocabulary& known);

}  // namespace secateur::tools
