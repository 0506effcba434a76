#pragma once

#include <map>
#include <set>
#include <span>
#include <string>

#include "secateur/v1/lists.pb.h"
#include "server/advice/evidence.h"

namespace secateur::tools {

// What the lists in force do to a tool on the hosts that offer it. Each holds lists' names, and at
// most one has any.
struct Coverage {
  // Every such host has a list that removes it.
  std::set<std::string> removed_by;
  // Each of the others has a list that keeps it.
  std::set<std::string> kept_by;
};

// By tool. It also takes out of `evidence` the dollars that no further removal could save: those of
// hosts that remove the tool already and, unless that leaves none, those of hosts that keep it.
std::map<std::string, Coverage> ApplyLists(std::span<const v1::ToolList> lists, Evidence& evidence);

}  // namespace secateur::tools
