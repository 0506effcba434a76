#include <algorithm>

#include "cli/connect/layers.h"
#include "common/base/status.h"
#include "common/base/text.h"

namespace secateur::connect {
namespace {

// The key decides where the built-in provider goes: a ChatGPT login has a host of its own.
absl::StatusOr<BaseUrlSetting> BuiltInRoute(const std::string& folder, const Place& place) {
  Layers login;
  RETURN_IF_ERROR(login.AddFile(folder + "/auth.json"));
  const std::string mode = login.Value({"auth_mode"});
  const bool stored_key =
      mode.empty() ? login.Find({"OPENAI_API_KEY"}).has_value() : mode == "apikey";
  if (stored_key || !place.Variable("CODEX_API_KEY").empty()) {
    return BaseUrlSetting{"https://api.openai.com/v1", "openai"};
  }
  if (!login.Names({"tokens"}).empty()) {
    return BaseUrlSetting{"https://chatgpt.com/backend-api/codex", "chatgpt"};
  }
  return BaseUrlSetting{
      .direct_because = fmt::format(
          "{}/auth.json shows no login, so its provider is not known; run `codex login`", folder)};
}

absl::StatusOr<std::vector<BaseUrlSetting>> Routes(const Place& place) {
  std::string folder = place.Variable("CODEX_HOME");
  if (folder.empty()) folder = place.Home() + "/.codex";
  const std::string file = folder + "/config.toml";
  Layers layers;
  RETURN_IF_ERROR(layers.AddFile("/etc/codex/config.toml"));
  RETURN_IF_ERROR(layers.AddFile(file));

  // A profile or a flag may choose any of its providers.
  std::vector<BaseUrlSetting> routes;
  for (const std::string& name : layers.Names({"model_providers"})) {
    const Key key{"model_providers", name, "base_url"};
    if (name == "amazon-bedrock" || !layers.Find(key)) continue;
    routes.push_back({.set = layers.Find(key), .file = file, .key = key});
  }
  const std::string chosen = layers.Value({"model_provider"});
  if (chosen == "amazon-bedrock") {
    BaseUrlSetting& route = routes.emplace_back(BaseUrlSetting{.key = {"model_providers", chosen}});
    DescribeBedrock(Layers(), {}, route);
  } else if (chosen.empty() || chosen == "openai") {
    ASSIGN_OR_RETURN(BaseUrlSetting route, BuiltInRoute(folder, place));
    route.file = file;
    route.key = {"openai_base_url"};
    route.set = layers.Find(route.key);
    if (route.set) route.direct_because.clear();
    routes.push_back(std::move(route));
  }
  return routes;
}

absl::Status Point(const Place& /*place*/, const BaseUrlSetting& route, const std::string& url,
                   Launch& launch) {
  // The -c flags of a subcommand replace those before it, so ours go beside the user's last.
  std::vector<std::string>& arguments = launch.arguments;
  auto at = arguments.begin() + static_cast<ptrdiff_t>(FirstOwnArgument(arguments));
  const std::string name = Join(route.key, ".");
  for (auto next = at; next != arguments.end() && *next != "--"; ++next) {
    if (next->starts_with("-c") || next->starts_with("--config")) at = next;
    if (next->find(name + "=") != std::string::npos) return absl::OkStatus();
  }
  arguments.insert(at, {"-c", name + "=" + Quoted(url)});
  return absl::OkStatus();
}

}  // namespace

const Client kCodex{"codex", "codex", Routes, Point};

}  // namespace secateur::connect
