#include <algorithm>

#include "cli/connect/client.h"
#include "common/base/quote.h"
#include "common/base/status.h"
#include "common/base/text.h"
#include "common/http/message/url.h"

namespace secateur::connect {
namespace {

constexpr char kRootsVariable[] = "CODEX_CA_CERTIFICATE";

std::string OwnFolder(const Place& place) {
  const std::string folder = place.Variable("CODEX_HOME");
  return folder.empty() ? place.Home() + "/.codex" : folder;
}

absl::StatusOr<Layers> ReadSettings(const Place& place) {
  Layers layers(place);
  RETURN_IF_ERROR(layers.AddFile("/etc/codex/config.toml"));
  RETURN_IF_ERROR(layers.AddFile(OwnFolder(place) + "/config.toml"));
  return layers;
}

// Its .env outranks the environment.
absl::StatusOr<Layers> Variables(const Place& place) {
  Layers layers(place);
  layers.AddEnvironment();
  RETURN_IF_ERROR(layers.AddFile(OwnFolder(place) + "/.env"));
  return layers;
}

// The key decides where the built-in provider goes: a ChatGPT login has a host of its own.
absl::StatusOr<std::vector<Route>> BuiltInRoutes(const Place& place) {
  const Route api{"https://api.openai.com/v1", "openai"};
  const Route chatgpt{"https://chatgpt.com/backend-api/codex", "chatgpt"};
  const std::string file = OwnFolder(place) + "/auth.json";
  Layers login(place);
  RETURN_IF_ERROR(login.AddFile(file));
  const std::string mode = login.Value({"auth_mode"});
  const bool stored_key =
      mode.empty() ? login.Find({"OPENAI_API_KEY"}).has_value() : mode == "apikey";
  if (stored_key || !place.Variable("CODEX_API_KEY").empty()) return std::vector{api};
  if (!login.Names({"tokens"}).empty()) return std::vector{chatgpt};
  // The login is in a keyring, or still to come.
  std::vector either{api, chatgpt};
  for (Route& route : either) {
    route.no_base_url_because =
        fmt::format("{} shows no login, so its provider is not known; run `codex login`", file);
  }
  return either;
}

absl::StatusOr<std::vector<Route>> Routes(const Place& place) {
  const std::string file = OwnFolder(place) + "/config.toml";
  ASSIGN_OR_RETURN(const Layers layers, ReadSettings(place));

  // A profile or a flag may choose any of its providers.
  std::vector<Route> routes;
  for (const std::string& name : layers.Names({"model_providers"})) {
    const Key key{"model_providers", name, "base_url"};
    if (name == "amazon-bedrock" || !layers.Find(key)) continue;
    routes.push_back({.set = layers.Find(key), .file = file, .key = key});
  }
  const std::string chosen = layers.Value({"model_provider"});
  if (chosen == "amazon-bedrock") {
    routes.push_back({.key = {"model_providers", chosen},
                      .direct_because = "the host of its Bedrock provider is not known"});
  } else if (chosen.empty() || chosen == "openai") {
    ASSIGN_OR_RETURN(std::vector<Route> built_in, BuiltInRoutes(place));
    for (Route& route : built_in) {
      route.file = file;
      route.key = {"openai_base_url"};
      route.set = layers.Find(route.key);
      if (route.set) route.no_base_url_because.clear();
      routes.push_back(route);
      if (route.set) break;
    }
  }
  return routes;
}

// Its base URLs, and the loader unless the user has a server of that name.
absl::StatusOr<std::vector<Setting>> ConfigSettings(const Place& place, const Setup& setup) {
  ASSIGN_OR_RETURN(const Layers layers, ReadSettings(place));
  std::vector<Setting> settings = BaseUrlSettings(setup);
  if (!setup.loader_url.empty() && layers.Names({"mcp_servers", kLoaderServer}).empty()) {
    settings.push_back({OwnFolder(place) + "/config.toml",
                        {"mcp_servers", kLoaderServer, "url"},
                        setup.loader_url});
  }
  return settings;
}

// The -c flags of a subcommand replace those before it, so ours go beside the user's last.
void AddConfigFlag(const Setting& setting, std::vector<std::string>& arguments) {
  auto at = arguments.begin() + static_cast<ptrdiff_t>(FirstOwnArgument(arguments));
  const std::string name = Join(setting.key, ".");
  for (auto next = at; next != arguments.end() && *next != "--"; ++next) {
    if (next->starts_with("-c") || next->starts_with("--config")) at = next;
    if (next->find(name + "=") != std::string::npos) return;
  }
  arguments.insert(at, {"-c", name + "=" + QuoteJson(setting.value)});
}

absl::StatusOr<std::vector<Setting>> ForLaunch(const Place& place, const Setup& setup,
                                               Launch& launch) {
  ASSIGN_OR_RETURN(const Layers variables, Variables(place));
  const auto address = [](const std::string& url) {
    return http::ParseUrl(url).value_or(http::Url()).address;
  };
  for (const char* name : {"HTTPS_PROXY", "https_proxy"}) {
    const std::optional<Found> found = variables.Find({name});
    if (found && !found->IsVariable() && setup.variables.contains(name) &&
        address(found->value) != address(setup.variables.at(name))) {
      return absl::FailedPreconditionError(
          fmt::format("{} gives it another proxy, which only `secateur connect codex` can change",
                      found->origin));
    }
  }
  launch.environment = setup.variables;
  ASSIGN_OR_RETURN(const std::vector<Setting> settings, ConfigSettings(place, setup));
  for (const Setting& setting : settings) AddConfigFlag(setting, launch.arguments);
  return std::vector<Setting>();
}

// Its .env may not set a CODEX_ variable. It takes SSL_CERT_FILE, unless the user has set its own.
absl::StatusOr<Lasting> ForGood(const Place& place, const Setup& setup) {
  Lasting lasting{.needs_launcher = setup.variables.contains(kRootsVariable) &&
                                    !place.Variable(kRootsVariable).empty()};
  ASSIGN_OR_RETURN(lasting.settings, ConfigSettings(place, setup));
  if (lasting.needs_launcher) return lasting;
  for (const auto& [name, value] : setup.variables) {
    if (name == kRootsVariable) continue;
    lasting.settings.push_back({OwnFolder(place) + "/.env", {name}, value});
  }
  return lasting;
}

}  // namespace

const Client kCodex{"codex",   "codex",          kRootsVariable, Routes,
                    Variables, NothingIsManaged, ForLaunch,      ForGood};

}  // namespace secateur::connect
