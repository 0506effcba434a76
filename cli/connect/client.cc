#include "cli/connect/client.h"

#include <algorithm>

#include "common/base/status.h"
#include "common/base/text.h"

namespace secateur::connect {
namespace {

// "/usr/bin/codex" and "@openai/codex@1.2" are both "codex".
std::string_view ProgramName(std::string_view argument) {
  argument.remove_prefix(argument.rfind('/') + 1);
  return argument.substr(0, argument.find('@'));
}

}  // namespace

std::span<const Client* const> KnownClients() {
  static constexpr const Client* kClients[] = {&kClaudeCode, &kCodex, &kGeminiCli, &kOpencode};
  return kClients;
}

absl::StatusOr<const Client*> FindClient(std::string_view name) {
  std::vector<std::string> commands;
  for (const Client* client : KnownClients()) {
    if (EqualsIgnoringCase(name, client->name) || EqualsIgnoringCase(name, client->command)) {
      return client;
    }
    commands.emplace_back(client->command);
  }
  return Invalid("the client `{}` is none of {}", Printable(name), Join(commands));
}

size_t FirstOwnArgument(const std::vector<std::string>& arguments) {
  const std::string_view program = ProgramName(arguments.front());
  if (program != "npx" && program != "bunx" && program != "pnpx") return 1;
  size_t package = 1;
  while (package < arguments.size() && arguments[package].starts_with('-')) ++package;
  return std::min(package + 1, arguments.size());
}

const Client& ClientOfCommand(const std::vector<std::string>& arguments) {
  const std::string_view program = ProgramName(arguments[FirstOwnArgument(arguments) - 1]);
  const absl::StatusOr<const Client*> client =
      FindClient(program == "opencode-ai" ? "opencode" : program);
  return client.ok() ? **client : kSdkProgram;
}

void DescribeBedrock(const Layers& layers, Route& route) {
  std::string region = layers.Value({"env", "AWS_REGION"});
  if (region.empty()) region = layers.Value({"env", "AWS_DEFAULT_REGION"});
  if (!region.empty()) route.standard = "https://bedrock-runtime." + region + ".amazonaws.com";
  if (route.url().empty()) route.direct_because = "its Bedrock region is not known; set AWS_REGION";
  if (!layers.Find({"env", "AWS_BEARER_TOKEN_BEDROCK"})) {
    route.no_base_url_because = "it signs Bedrock requests with SigV4, which covers host and path";
  }
}

std::string VertexOrigin(const std::string& region) {
  if (region == "global") return "https://aiplatform.googleapis.com";
  if (region == "us" || region == "eu") {
    return "https://aiplatform." + region + ".rep.googleapis.com";
  }
  return "https://" + region + "-aiplatform.googleapis.com";
}

absl::StatusOr<Layers> EnvironmentAlone(const Place& place) {
  Layers layers(place);
  layers.AddEnvironment();
  return layers;
}

bool NothingIsManaged(const std::string& /*file*/) { return false; }

cli::Environment AsVariables(const Setup& setup) {
  cli::Environment variables = setup.variables;
  for (const Setup::BaseUrl& base : setup.base_urls) variables[base.route.key.back()] = base.url;
  return variables;
}

std::vector<Setting> BaseUrlSettings(const Setup& setup) {
  std::vector<Setting> settings;
  settings.reserve(setup.base_urls.size());
  for (const Setup::BaseUrl& base : setup.base_urls) {
    settings.push_back({base.route.file, base.route.key, base.url});
  }
  return settings;
}

}  // namespace secateur::connect
