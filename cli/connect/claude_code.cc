#include <algorithm>
#include <filesystem>

#include <absl/strings/numbers.h>

#include "cli/connect/client.h"
#include "cli/connect/launcher.h"
#include "common/base/quote.h"
#include "common/base/status.h"
#include "common/base/text.h"
#include "common/system/files.h"

namespace secateur::connect {
namespace {

constexpr const char* kManagedFolders[] = {"/etc/claude-code",
                                           "/Library/Application Support/ClaudeCode"};
// Its copy of an organisation's server-managed settings.
constexpr char kRemoteSettings[] = "/remote-settings.json";
constexpr char kToolSearch[] = "ENABLE_TOOL_SEARCH";

std::string OwnFolder(const Place& place) {
  const std::string folder = place.Variable("CLAUDE_CONFIG_DIR");
  return folder.empty() ? place.Home() + "/.claude" : folder;
}

std::string OwnFile(const Place& place) { return OwnFolder(place) + "/settings.json"; }

bool IsManaged(const std::string& file) {
  return file.ends_with(kRemoteSettings) ||
         std::ranges::any_of(kManagedFolders,
                             [&](const char* folder) { return file.starts_with(folder); });
}

std::vector<std::string> SettingsFiles(const Place& place) {
  std::vector<std::string> files{OwnFile(place)};
  if (!place.folder.empty()) {
    files.push_back(place.folder + "/.claude/settings.json");
    files.push_back(place.folder + "/.claude/settings.local.json");
  }
  for (const std::string folder : kManagedFolders) {
    files.push_back(folder + "/managed-settings.json");
    const auto first_drop_in = std::ssize(files);
    std::error_code absent;
    for (const auto& entry :
         std::filesystem::directory_iterator(folder + "/managed-settings.d", absent)) {
      if (entry.path().extension() == ".json") files.push_back(entry.path());
    }
    std::sort(files.begin() + first_drop_in, files.end());
  }
  files.push_back(OwnFolder(place) + kRemoteSettings);
  return files;
}

absl::StatusOr<Layers> Variables(const Place& place) {
  Layers layers(place);
  layers.AddEnvironment();
  for (const std::string& file : SettingsFiles(place)) RETURN_IF_ERROR(layers.AddFile(file));
  return layers;
}

Route RouteOf(const Layers& layers, const char* variable) {
  return {.set = layers.Find({"env", variable}), .key = {"env", variable}};
}

// `key` is the variable for an API key, and `skip` the one that leaves signing to a gateway.
Route AwsRoute(const Layers& layers, const char* variable, const char* service, const char* path,
               const char* key, const char* skip) {
  Route route = RouteOf(layers, variable);
  const std::string region = layers.Value({"env", "AWS_REGION"});
  if (!region.empty())
    route.standard = fmt::format("https://{}.{}.api.aws{}", service, region, path);
  if (route.url().empty()) route.direct_because = "its AWS region is not known; set AWS_REGION";
  if (!layers.Find({"env", key}) && !layers.Enabled({"env", skip})) {
    route.no_base_url_because = "it signs its requests with SigV4, which covers host and path";
  }
  return route;
}

Route BedrockRoute(const Layers& layers) {
  Route route = RouteOf(layers, "ANTHROPIC_BEDROCK_BASE_URL");
  DescribeBedrock(layers, route);
  // Then the gateway signs.
  if (layers.Enabled({"env", "CLAUDE_CODE_SKIP_BEDROCK_AUTH"})) route.no_base_url_because.clear();
  return route;
}

// A model may have a region of its own, and so a host of its own.
std::vector<Route> VertexRoutes(const Layers& layers) {
  Route route = RouteOf(layers, "ANTHROPIC_VERTEX_BASE_URL");
  const std::string region = layers.Value({"env", "CLOUD_ML_REGION"});
  route.standard = VertexOrigin(region.empty() ? "us-east5" : region) + "/v1";
  std::vector<Route> routes{route};
  for (const std::string& name : layers.Names({"env"})) {
    if (route.set || !name.starts_with("VERTEX_REGION_") || !layers.Find({"env", name})) continue;
    routes.push_back(
        {.standard = VertexOrigin(layers.Value({"env", name})) + "/v1", .key = {"env", name}});
    routes.front().no_base_url_because = routes.back().no_base_url_because =
        "VERTEX_REGION_* gives its models different hosts";
  }
  return routes;
}

Route FoundryRoute(const Layers& layers) {
  Route route = RouteOf(layers, "ANTHROPIC_FOUNDRY_BASE_URL");
  if (const auto resource = layers.Find({"env", "ANTHROPIC_FOUNDRY_RESOURCE"})) {
    route.standard = "https://" + resource->value + ".services.ai.azure.com/anthropic";
    route.no_base_url_because = "it takes ANTHROPIC_FOUNDRY_RESOURCE or a base URL, not both";
  }
  if (route.url().empty()) route.direct_because = "set ANTHROPIC_FOUNDRY_RESOURCE";
  return route;
}

std::vector<Route> ChooseRoutes(const Layers& layers) {
  const auto uses = [&](const std::string& cloud) {
    return layers.Enabled({"env", "CLAUDE_CODE_USE_" + cloud});
  };
  // Mantle may serve some models while Bedrock serves the others.
  std::vector<Route> routes;
  if (uses("BEDROCK")) routes.push_back(BedrockRoute(layers));
  if (uses("MANTLE")) {
    routes.push_back(AwsRoute(layers, "ANTHROPIC_BEDROCK_MANTLE_BASE_URL", "bedrock-mantle",
                              "/anthropic", "AWS_BEARER_TOKEN_BEDROCK",
                              "CLAUDE_CODE_SKIP_MANTLE_AUTH"));
  }
  if (!routes.empty()) return routes;
  if (uses("VERTEX")) return VertexRoutes(layers);
  if (uses("FOUNDRY")) return {FoundryRoute(layers)};
  if (uses("ANTHROPIC_AWS")) {
    return {AwsRoute(layers, "ANTHROPIC_AWS_BASE_URL", "aws-external-anthropic", "",
                     "ANTHROPIC_AWS_API_KEY", "CLAUDE_CODE_SKIP_ANTHROPIC_AWS_AUTH")};
  }
  if (uses("ANTHROPIC_GOOGLE_CLOUD")) {
    Route route = RouteOf(layers, "ANTHROPIC_GOOGLE_CLOUD_BASE_URL");
    route.standard = "https://claude.googleapis.com";
    if (!route.set) route.no_base_url_because = "it builds its path from project and workspace";
    return {route};
  }
  Route route = RouteOf(layers, "ANTHROPIC_BASE_URL");
  route.standard = "https://api.anthropic.com";
  route.built_in = "anthropic";
  if (uses("GATEWAY")) route.direct_because = "CLAUDE_CODE_USE_GATEWAY ties its login to its URL";
  if (layers.Find({"env", "ANTHROPIC_UNIX_SOCKET"})) {
    route.direct_because = "ANTHROPIC_UNIX_SOCKET takes its requests off the network";
  }
  return {route};
}

absl::StatusOr<std::vector<Route>> Routes(const Place& place) {
  ASSIGN_OR_RETURN(const Layers layers, Variables(place));
  std::vector<Route> routes = ChooseRoutes(layers);
  for (Route& route : routes) {
    route.file = OwnFile(place);
    if (route.set && IsManaged(route.set->origin)) {
      route.no_base_url_because =
          fmt::format("{} sets its URL, and overrides your settings", route.set->origin);
    }
  }
  return routes;
}

// With tool search it has a loader of its own.
bool NeedsLoader(const Setup& setup, const Layers& layers) {
  const std::string search = Lowercase(layers.Value({"env", kToolSearch}));
  return !setup.loader_url.empty() &&
         (search == "false" || search == "0" || search == "no" || search == "off" ||
          layers.Enabled({"env", "CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS"}));
}

// Takes the user's --settings out of the arguments, and returns its value. Only the last counts.
std::string TakeSettingsFlag(std::vector<std::string>& arguments) {
  std::string value;
  for (auto at = arguments.begin(); at != arguments.end() && *at != "--";) {
    if (at->starts_with("--settings=")) {
      value = at->substr(at->find('=') + 1);
      at = arguments.erase(at);
    } else if (*at == "--settings" && at + 1 != arguments.end()) {
      value = at[1];
      at = arguments.erase(at, at + 2);
    } else {
      ++at;
    }
  }
  return value;
}

// Its settings files outrank the environment, and --settings outranks them.
absl::Status OutrankFiles(const cli::Environment& variables, Layers layers, Launch& launch) {
  std::vector<std::string> arguments = launch.arguments;
  std::string text = TakeSettingsFlag(arguments);
  const bool is_file = !text.empty() && !Trim(text).starts_with('{');
  if (is_file) {
    ASSIGN_OR_RETURN(text, ReadFile(text));
  }
  RETURN_IF_ERROR(layers.AddText(Syntax::kJson, text, "--settings"));
  bool changed = false;
  for (const auto& [name, value] : variables) {
    const std::optional<Found> found = layers.Find({"env", name});
    if (!found || found->IsVariable() || found->value == value) continue;
    ASSIGN_OR_RETURN(const auto settings, ParseSettings(Syntax::kJson, text, "--settings"));
    ASSIGN_OR_RETURN(text, settings->With({"env", name}, value));
    changed = true;
  }
  if (!changed) return absl::OkStatus();
  // Paths in its permission rules start from that file's folder, so a copy would mean other ones.
  if (is_file) {
    return absl::FailedPreconditionError(
        "its settings set variables that only --settings can override, and you already use "
        "--settings");
  }
  arguments.insert(arguments.begin() + static_cast<ptrdiff_t>(FirstOwnArgument(arguments)),
                   {"--settings", std::string(Trim(text))});
  launch.arguments = std::move(arguments);
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Setting>> ForLaunch(const Place& place, const Setup& setup,
                                               Launch& launch) {
  ASSIGN_OR_RETURN(const Layers layers, Variables(place));
  launch.environment = WithToolSearch(setup, layers);
  RETURN_IF_ERROR(OutrankFiles(launch.environment, layers, launch));
  if (NeedsLoader(setup, layers)) {
    // With `=`, since these flags would otherwise take the user's prompt as a further value.
    std::vector<std::string>& arguments = launch.arguments;
    arguments.insert(
        arguments.begin() + static_cast<ptrdiff_t>(FirstOwnArgument(arguments)),
        {fmt::format(R"(--mcp-config={{"mcpServers":{{"{}":{{"type":"http","url":{}}}}}}})",
                     kLoaderServer, QuoteJson(setup.loader_url)),
         fmt::format("--allowedTools=mcp__{}__load_tools", kLoaderServer)});
  }
  return std::vector<Setting>();
}

// Read from where it is installed, since `connect` may be root's and so starts no program.
std::vector<int> InstalledVersion(const Place& place) {
  std::error_code absent;
  const std::filesystem::path program =
      std::filesystem::canonical(RealProgram("claude", place), absent);
  Layers package(place);
  for (const auto& folder : {program.parent_path().parent_path(), program.parent_path()}) {
    package.AddFile(folder / "package.json").IgnoreError();
  }
  const std::string name = program.filename();
  std::vector<int> version;
  for (const std::string& part :
       SplitList(name.starts_with("2.") ? name : package.Value({"version"}), '.')) {
    if (!absl::SimpleAtoi(part, &version.emplace_back())) return {};
  }
  return version;
}

// 2.1.290 takes its proxy from the file, but fetches its feature flags with the roots that it was
// started with, and so goes without them. 2.1.358 is the first that is known not to.
bool NeedsRootsAtStart(const Place& place) {
  const std::vector<int> version = InstalledVersion(place);
  return !version.empty() && version < std::vector{2, 1, 358};
}

absl::StatusOr<Lasting> ForGood(const Place& place, const Setup& setup) {
  ASSIGN_OR_RETURN(const Layers layers, Variables(place));
  Lasting lasting{.needs_launcher =
                      NeedsLoader(setup, layers) ||
                      (setup.variables.contains("HTTPS_PROXY") && NeedsRootsAtStart(place))};
  // A base URL in its file outranks whatever gateway a later shell sets, which `run` would honour.
  lasting.needs_launcher |= std::ranges::any_of(setup.base_urls, [](const Setup::BaseUrl& base) {
    return !base.route.set || base.route.set->IsVariable();
  });
  for (const auto& [name, value] : WithToolSearch(setup, layers)) {
    lasting.settings.push_back({OwnFile(place), {"env", name}, value});
  }
  return lasting;
}

}  // namespace

cli::Environment WithToolSearch(const Setup& setup, const Layers& variables) {
  cli::Environment wanted = AsVariables(setup);
  for (const Setup::BaseUrl& base : setup.base_urls) {
    if (base.reaches_vendor && base.route.built_in == "anthropic" &&
        !variables.Find({"env", kToolSearch})) {
      wanted[kToolSearch] = "true";
    }
  }
  return wanted;
}

const Client kClaudeCode{"claude-code", "claude",  "NODE_EXTRA_CA_CERTS",
                         Routes,        Variables, IsManaged,
                         ForLaunch,     ForGood};

}  // namespace secateur::connect
