#pragma once

#include <string>
#include <vector>

#include "secateur/v1/lists.pb.h"

namespace secateur::cli {

struct ClientSettings {
  // JSON or TOML, to merge into `file`.
  std::string text;
  std::string file;
  // What of the list the settings cannot say.
  std::vector<std::string> notes;
};

// The client's own way to leave out the list's tools. `seen` has the names that the client has been
// seen to offer: a glob that the client cannot take, or that `keep` cuts into, becomes those of
// them that it removes. `mcp__server__tool` is respelled as the client spells it.
ClientSettings SettingsFor(const std::string& client, const v1::ToolList& list,
                           const std::vector<std::string>& seen);

}  // namespace secateur::cli
