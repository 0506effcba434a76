#pragma once

#include <string_view>
#include <vector>

#include "secateur/v1/lists.pb.h"

// What a list does to a tool that is known only by the name that agents report. An empty `client`
// stands for any. An observed list does nothing.
namespace secateur::tools {

bool Removes(const v1::ToolList& list, std::string_view client, std::string_view tool);

// Those of one host.
using Lists = std::vector<const v1::ToolList*>;

// The first whose `keep` has the tool, so that none removes it; or null.
const v1::ToolList* KeptBy(const Lists& lists, std::string_view client, std::string_view tool);

// The first that removes the tool, if none keeps it; or null.
const v1::ToolList* RemovedBy(const Lists& lists, std::string_view client, std::string_view tool);

}  // namespace secateur::tools
