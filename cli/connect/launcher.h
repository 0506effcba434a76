#pragma once

#include <string>
#include <string_view>

#include "cli/connect/journal.h"
#include "cli/context/local_api.h"

// A launcher is a script with a client's name, ahead of it on PATH, that starts it through `run`.
// It is for what a client takes only from its environment or its flags.
namespace secateur::connect {

// What a shell would start for `command`; empty if it is not on PATH.
std::string FirstOnPath(std::string_view command, const Place& place);
// The same, passing over launchers.
std::string RealProgram(std::string_view command, const Place& place);
bool IsLauncher(const std::string& file);

// Puts it in a folder of the user's that is early enough on PATH. If there is none, it goes into
// the data folder, and the shell's start-up files put that on PATH.
absl::Status AddLauncher(const Client& client, const cli::LocalApi& api, Journal& journal,
                         Place& place);

// Has a program find launchers for the installed clients. Otherwise a script would hand them the
// base URLs that are meant for SDKs, and so change them.
absl::Status OfferLaunchers(const Place& place, Launch& launch);

}  // namespace secateur::connect
