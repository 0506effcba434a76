#pragma once

#include <string_view>

#include "secateur/v1/lists.pb.h"

// What a list does to a tool that is known only by the name that agents report. An empty `client`
// stands for any. An observed list does nothing.
namespace secateur::tools {

bool Removes(const v1::ToolList& list, std::string_view client, std::string_view tool);

// Whether its `keep` has the tool, so that no list removes it.
bool Keeps(const v1::ToolList& list, std::string_view client, std::string_view tool);

}  // namespace secateur::tools
