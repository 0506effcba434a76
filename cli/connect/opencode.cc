#include <algorithm>
#include <set>

#include "cli/connect/layers.h"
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
  std::string own = Exists(files[2]) ? files[2] : files[1];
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

absl::StatusOr<std::vector<BaseUrlSetting>> Routes(const Place& place) {
  Layers layers;
  ASSIGN_OR_RETURN(const std::string file, Load(place, layers));
  Layers logins;
  RETURN_IF_ERROR(
      logins.AddFile(OwnFolder(place, "XDG_DATA_HOME", "/.local/share") + "/auth.json"));
  Layers variables;
  variables.AddEnvironment(place);

  // Naming a provider in the settings turns it on, so only those in use may be named.
  std::set<std::string> providers;
  for (const auto& names : {layers.Names({"provider"}), logins.Names({})}) {
    providers.insert(names.begin(), names.end());
  }
  for (const BuiltIn& known : kBuiltIns) {
    if (variables.Find({known.key_variable})) providers.emplace(known.provider);
  }

  std::vector<BaseUrlSetting> routes;
  for (const std::string& provider : providers) {
    BaseUrlSetting route{.file = file, .key = {"provider", provider, "options", "baseURL"}};
    route.set = layers.Find(route.key);
    if (route.set) route.set->value = cli::Expanded(route.set->value, place.environment);
    const BuiltIn* known = std::ranges::find(kBuiltIns, provider, &BuiltIn::provider);
    if (known != std::end(kBuiltIns)) {
      route.standard = known->standard;
      route.built_in = known->upstream;
      if (!route.set) route.set = variables.Find({known->url_variable});
    }
    if (provider == "amazon-bedrock") DescribeBedrock(variables, {}, route);
    if (route.url().empty() && route.direct_because.empty()) {
      route.direct_because = "that provider's URL is not known; set it as `options.baseURL`";
    }
    routes.push_back(std::move(route));
  }
  return routes;
}

absl::Status Point(const Place& place, const BaseUrlSetting& route, const std::string& url,
                   Launch& launch) {
  std::string& text =
      launch.environment.try_emplace(kInlineSettings, place.Variable(kInlineSettings))
          .first->second;
  ASSIGN_OR_RETURN(const auto settings, ParseSettings(Syntax::kJson, text, kInlineSettings));
  ASSIGN_OR_RETURN(text, settings->With(route.key, url));
  return absl::OkStatus();
}

}  // namespace

const Client kOpencode{"opencode", "opencode", Routes, Point};

}  // namespace secateur::connect
