#include <algorithm>
#include <set>

#include "cli/connect/client.h"
#include "common/base/status.h"

namespace secateur::connect {
namespace {

// Settings in this variable are laid over all others.
constexpr char kInlineSettings[] = "OPENCODE_CONFIG_CONTENT";

struct BuiltIn {
  std::string_view provider;
  std::string_view upstream;
  std::string_view standard;
  const char* key_variable;
  // Its SDK's own, for the base URL.
  const char* url_variable;
};

constexpr BuiltIn kBuiltIns[] = {
    {"anthropic", "anthropic", "https://api.anthropic.com/v1", "ANTHROPIC_API_KEY",
     "ANTHROPIC_BASE_URL"},
    {"openai", "openai", "https://api.openai.com/v1", "OPENAI_API_KEY", "OPENAI_BASE_URL"},
    {"google", "gemini", "https://generativelanguage.googleapis.com/v1beta",
     "GOOGLE_GENERATIVE_AI_API_KEY", ""},
};

std::string OwnFolder(const Place& place, const char* variable, const char* otherwise) {
  const std::string base = place.Variable(variable);
  return (base.empty() ? place.Home() + otherwise : base) + "/opencode";
}

// Returns the user's own file, for `connect` to change.
absl::StatusOr<std::string> Load(const Place& place, Layers& layers) {
  const std::string folder = OwnFolder(place, "XDG_CONFIG_HOME", "/.config");
  std::vector<std::string> files{folder + "/config.json", folder + "/opencode.json",
                                 folder + "/opencode.jsonc"};
  std::string own = place.Has(files[2]) ? files[2] : files[1];
  files.push_back(place.Variable("OPENCODE_CONFIG"));
  const std::vector<std::string> folders = FoldersUpFrom(place.folder);
  for (const char* name : {"/opencode.json", "/.opencode/opencode.json"}) {
    for (auto above = folders.rbegin(); above != folders.rend(); ++above) {
      files.insert(files.end(), {*above + name, *above + name + "c"});
    }
  }
  for (const std::string& file : files) RETURN_IF_ERROR(layers.AddFile(file));
  RETURN_IF_ERROR(layers.AddText(Syntax::kJson, place.Variable(kInlineSettings),
                                 std::string("$") + kInlineSettings));
  return own;
}

// Why the setting's value is not known here, if it is not. Guessing could save a broken URL.
std::string Unresolved(const std::string& value, const Place& place) {
  if (value.find("{file:") != std::string::npos) return "its baseURL comes from another file";
  for (const std::string_view opening : {"{env:", "${"}) {
    for (size_t at = 0; (at = value.find(opening, at)) != std::string::npos;) {
      at += opening.size();
      const std::string name = value.substr(at, value.find('}', at) - at);
      if (place.Variable(name).empty()) {
        return fmt::format("its baseURL needs the variable {}, which is not set", name);
      }
    }
  }
  return "";
}

absl::StatusOr<std::vector<Route>> Routes(const Place& place) {
  Layers layers(place);
  ASSIGN_OR_RETURN(const std::string file, Load(place, layers));
  Layers logins(place);
  RETURN_IF_ERROR(
      logins.AddFile(OwnFolder(place, "XDG_DATA_HOME", "/.local/share") + "/auth.json"));
  ASSIGN_OR_RETURN(const Layers variables, EnvironmentAlone(place));

  // Naming a provider in the settings turns it on, so only those in use may be named.
  std::set<std::string> providers;
  for (const auto& names : {layers.Names({"provider"}), logins.Names({})}) {
    providers.insert(names.begin(), names.end());
  }
  for (const BuiltIn& known : kBuiltIns) {
    if (variables.Find({known.key_variable})) providers.emplace(known.provider);
  }

  std::vector<Route> routes;
  for (const std::string& provider : providers) {
    Route route{.file = file, .key = {"provider", provider, "options", "baseURL"}};
    route.set = layers.Find(route.key);
    if (route.set) {
      route.direct_because = Unresolved(route.set->value, place);
      route.from_variable = route.set->value.find('{') != std::string::npos;
      route.set->value = cli::Expanded(route.set->value, place.environment);
    }
    const BuiltIn* known = std::ranges::find(kBuiltIns, provider, &BuiltIn::provider);
    if (provider == "openai" && logins.Value({provider, "type"}) == "oauth") {
      route = {.standard = "https://chatgpt.com/backend-api/codex",
               .built_in = "chatgpt",
               .file = file,
               .key = route.key,
               .no_base_url_because = "on a ChatGPT login it ignores `baseURL`"};
    } else if (known != std::end(kBuiltIns)) {
      route.standard = known->standard;
      route.built_in = known->upstream;
      if (!route.set) route.set = variables.Find({known->url_variable});
    }
    if (provider == "amazon-bedrock") DescribeBedrock(variables, route);
    if (route.url().empty() && route.direct_because.empty()) {
      route.direct_because = "that provider's URL is not known; set it as `options.baseURL`";
    }
    routes.push_back(std::move(route));
  }
  return routes;
}

// The last rule that matches counts, and a new key is written first.
absl::Status AllowLoader(const Place& place, std::vector<Setting>& settings) {
  Layers layers(place);
  RETURN_IF_ERROR(Load(place, layers).status());
  const std::optional<Found> for_all = layers.Find({"permission"});
  if (for_all && for_all->IsVariable()) return absl::OkStatus();
  settings.push_back(
      {.key = {"permission", fmt::format("{}_load_tools", kLoaderServer)}, .value = "allow"});
  // One word for all tools must not be lost when a table takes its place.
  if (for_all) settings.push_back({.key = {"permission", "*"}, .value = for_all->value});
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Setting>> ForLaunch(const Place& place, const Setup& setup,
                                               Launch& launch) {
  launch.environment = setup.variables;
  std::vector<Setting> settings = BaseUrlSettings(setup);
  if (!setup.loader_url.empty()) {
    settings.push_back({.key = {"mcp", kLoaderServer, "type"}, .value = "remote"});
    settings.push_back({.key = {"mcp", kLoaderServer, "url"}, .value = setup.loader_url});
    RETURN_IF_ERROR(AllowLoader(place, settings));
  }
  std::string text = place.Variable(kInlineSettings);
  for (const Setting& setting : settings) {
    ASSIGN_OR_RETURN(const auto parsed, ParseSettings(Syntax::kJson, text, kInlineSettings));
    ASSIGN_OR_RETURN(text, parsed->With(setting.key, setting.value));
    launch.environment[kInlineSettings] = text;
  }
  return std::vector<Setting>();
}

// No file of its own holds variables. A base URL that follows a variable is left to the launcher
// too: written down, it would stay the same whatever a later shell says.
absl::StatusOr<Lasting> ForGood(const Place& /*place*/, const Setup& setup) {
  Setup fixed = setup;
  std::erase_if(fixed.base_urls, [](const Setup::BaseUrl& base) {
    return base.route.from_variable || (base.route.set && base.route.set->IsVariable());
  });
  return Lasting{BaseUrlSettings(fixed), true};
}

}  // namespace

const Client kOpencode{"opencode", "opencode",       "NODE_EXTRA_CA_CERTS",
                       Routes,     EnvironmentAlone, NothingIsManaged,
                       ForLaunch,  ForGood};

}  // namespace secateur::connect
