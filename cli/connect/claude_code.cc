#include <algorithm>

#include "cli/connect/layers.h"
#include "common/base/status.h"

namespace secateur::connect {
namespace {

constexpr const char* kManagedFiles[] = {
    "/etc/claude-code/managed-settings.json",
    "/Library/Application Support/ClaudeCode/managed-settings.json"};

BaseUrlSetting ApiPathOf(const Layers& layers, const char* variable) {
  return {.set = layers.Find({"env", variable}), .key = {"env", variable}};
}

BaseUrlSetting ChooseRoute(const Layers& layers) {
  if (layers.Enabled({"env", "CLAUDE_CODE_USE_BEDROCK"})) {
    BaseUrlSetting route = ApiPathOf(layers, "ANTHROPIC_BEDROCK_BASE_URL");
    DescribeBedrock(layers, {"env"}, route);
    // Then the gateway signs.
    if (route.set && layers.Enabled({"env", "CLAUDE_CODE_SKIP_BEDROCK_AUTH"})) {
      route.direct_because.clear();
    }
    return route;
  }
  if (layers.Enabled({"env", "CLAUDE_CODE_USE_VERTEX"})) {
    BaseUrlSetting route = ApiPathOf(layers, "ANTHROPIC_VERTEX_BASE_URL");
    const std::string region = layers.Value({"env", "CLOUD_ML_REGION"});
    route.standard = VertexOrigin(region.empty() ? "us-east5" : region) + "/v1";
    const auto is_models = [](const std::string& name) {
      return name.starts_with("VERTEX_REGION_");
    };
    if (!route.set && std::ranges::any_of(layers.Names({"env"}), is_models)) {
      route.direct_because = "VERTEX_REGION_* gives its models different hosts";
    }
    return route;
  }
  if (layers.Enabled({"env", "CLAUDE_CODE_USE_FOUNDRY"})) {
    BaseUrlSetting route = ApiPathOf(layers, "ANTHROPIC_FOUNDRY_BASE_URL");
    if (!route.set) route.direct_because = "set ANTHROPIC_FOUNDRY_BASE_URL to its Foundry URL";
    return route;
  }
  BaseUrlSetting route = ApiPathOf(layers, "ANTHROPIC_BASE_URL");
  route.standard = "https://api.anthropic.com";
  route.built_in = "anthropic";
  return route;
}

absl::StatusOr<std::vector<BaseUrlSetting>> Routes(const Place& place) {
  const std::string folder = place.Variable("CLAUDE_CONFIG_DIR");
  const std::string file = (folder.empty() ? place.Home() + "/.claude" : folder) + "/settings.json";
  Layers layers;
  layers.AddEnvironment(place);
  RETURN_IF_ERROR(layers.AddFile(file));
  if (!place.folder.empty()) {
    RETURN_IF_ERROR(layers.AddFile(place.folder + "/.claude/settings.json"));
    RETURN_IF_ERROR(layers.AddFile(place.folder + "/.claude/settings.local.json"));
  }
  for (const char* managed : kManagedFiles) RETURN_IF_ERROR(layers.AddFile(managed));

  BaseUrlSetting route = ChooseRoute(layers);
  route.file = file;
  if (route.set && std::ranges::count(kManagedFiles, route.set->origin) > 0) {
    route.direct_because = fmt::format("{} sets its URL, and outranks you", route.set->origin);
  }
  return std::vector{route};
}

absl::Status Point(const Place& place, const BaseUrlSetting& route, const std::string& url,
                   Launch& launch) {
  // Its settings files outrank the environment, and --settings outranks them.
  if (route.set && !route.set->origin.starts_with('$')) {
    std::vector<std::string>& arguments = launch.arguments;
    arguments.insert(
        arguments.begin() + static_cast<ptrdiff_t>(FirstOwnArgument(arguments)),
        {"--settings", fmt::format(R"({{"env":{{"{}":{}}}}})", route.key.back(), Quoted(url))});
  }
  return PointByVariable(place, route, url, launch);
}

}  // namespace

const Client kClaudeCode{"claude-code", "claude", Routes, Point};

}  // namespace secateur::connect
