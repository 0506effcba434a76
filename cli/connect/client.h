#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

#include "cli/connect/launch.h"
#include "cli/connect/layers.h"
#include "cli/connect/place.h"
#include "cli/connect/settings/syntax.h"
#include "common/rules/protected_tools.h"

// Where each client learns how to reach its providers, and how to tell it otherwise.
namespace secateur::connect {

using cli::Launch;
using rules::kLoaderServer;

// One provider that a client may call, with the setting for its base URL.
struct Route {
  // The vendor's own URL, which the client uses if nothing is set; empty if there is none.
  std::string standard;
  // The agent's built-in upstream for `standard`, if it has one.
  std::string built_in;
  std::optional<Found> set;
  // Where `connect` sets it.
  std::string file;
  Key key;
  // Why it cannot go through the agent at all, if it cannot.
  std::string direct_because;
  // Why it cannot go there by a base URL, if it cannot.
  std::string no_base_url_because;
  // Its file holds a reference to a variable, which `set` has expanded.
  bool from_variable = false;

  const std::string& url() const { return set ? set->value : standard; }
};

// All that a client must be told in order to go through the agent.
struct Setup {
  struct BaseUrl {
    Route route;
    std::string url;
    // Whether the agent passes its requests on to the vendor's own host.
    bool reaches_vendor = false;
  };
  std::vector<BaseUrl> base_urls;
  // The web proxy and the roots that go with it, or just NO_PROXY.
  cli::Environment variables;
  // Of kLoaderServer; empty unless a list defers this client's tools.
  std::string loader_url;
};

// A value in one of a client's files.
struct Setting {
  std::string file;
  Key key;
  std::string value;
  // JSON's `true` in place of `value`.
  bool is_true = false;
};

// How a setup is made to last.
struct Lasting {
  std::vector<Setting> settings;
  // What the client's files cannot hold takes a launcher, which starts it through `run`.
  bool needs_launcher = false;
};

struct Client {
  // As `connect` takes it, and as a list's `clients` has it.
  std::string_view name;
  std::string_view command;
  // Names a file of roots that it trusts beside the system's.
  const char* roots_variable;
  // Each fails if a settings file cannot be read.
  absl::StatusOr<std::vector<Route>> (*routes)(const Place& place);
  // Its variables, also those that it takes from its own files, under the table `env`.
  absl::StatusOr<Layers> (*variables)(const Place& place);
  // Whether `run` and `connect` cannot outrank what is set in this file.
  bool (*is_managed)(const std::string& file);
  // Gives the setup to this one launch. Returns settings without which that cannot be done, and
  // which change nothing for other launches. FAILED_PRECONDITION if its files outrank the setup.
  absl::StatusOr<std::vector<Setting>> (*launch)(const Place& place, const Setup& setup,
                                                 Launch& launch);
  absl::StatusOr<Lasting> (*lasting)(const Place& place, const Setup& setup);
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

// Parts that several clients share.

// Fills in a route to Bedrock, from the AWS variables in `layers`.
void DescribeBedrock(const Layers& layers, Route& route);
// With no trailing slash and no version.
std::string VertexOrigin(const std::string& region);
absl::StatusOr<Layers> EnvironmentAlone(const Place& place);
bool NothingIsManaged(const std::string& file);
// The setup's variables, and its base URLs under the last names of their keys.
cli::Environment AsVariables(const Setup& setup);
// AsVariables, and towards Anthropic's own API the switch for tool search. Up to 2.1.300 a base URL
// turns that off in Claude Code, which then sends every MCP tool whole.
cli::Environment WithToolSearch(const Setup& setup, const Layers& variables);
// Its base URLs, in their routes' files.
std::vector<Setting> BaseUrlSettings(const Setup& setup);

}  // namespace secateur::connect
