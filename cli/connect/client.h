#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

#include "cli/connect/launch.h"
#include "cli/connect/settings/syntax.h"

// Where each client learns its providers' URLs, and how to tell it others.
namespace secateur::connect {

using cli::Launch;

// What a client would see if it started now.
struct Place {
  cli::Environment environment;
  // The working folder, whose project may have settings. Empty for the user's own settings alone.
  std::string folder;

  static Place Here();
  // Empty if it is not set.
  std::string Variable(const std::string& name) const;
  std::string Home() const { return Variable("HOME"); }
};

struct Found {
  std::string value;
  // A file, or a variable's name after a dollar sign.
  std::string origin;
};

// One base URL of a client.
struct BaseUrlSetting {
  // What the client uses if nothing is set; empty if it has no such default.
  std::string standard;
  // The agent's built-in upstream for `standard`, if it has one.
  std::string built_in;
  std::optional<Found> set;
  // Where `connect` sets it.
  std::string file;
  Key key;
  // Why it must not go through the agent, if it must not.
  std::string direct_because;

  const std::string& url() const { return set ? set->value : standard; }
};

struct Client {
  // As `connect` takes it, and as a list's `clients` has it.
  std::string_view name;
  std::string_view command;
  // Fails if a settings file cannot be read.
  absl::StatusOr<std::vector<BaseUrlSetting>> (*routes)(const Place& place);
  // Makes this one launch use `url` for the route.
  absl::Status (*point)(const Place& place, const BaseUrlSetting& route, const std::string& url,
                        Launch& launch);
};

extern const Client kClaudeCode;
extern const Client kCodex;
extern const Client kGeminiCli;
extern const Client kOpencode;
// Any other program, taken to use the vendors' SDKs. It has no settings for `connect` to change.
extern const Client kSdkProgram;

// The four that have settings.
std::span<const Client* const> KnownClients();
// By name or by command, in any letter case.
absl::StatusOr<const Client*> FindClient(std::string_view name);
// Also behind `npx` and its kin.
const Client& ClientOfCommand(const std::vector<std::string>& arguments);
// Where in a launch's arguments the client's own begin.
size_t FirstOwnArgument(const std::vector<std::string>& arguments);

}  // namespace secateur::connect
