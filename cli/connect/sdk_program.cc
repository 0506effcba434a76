#include "cli/connect/client.h"
#include "common/base/status.h"

namespace secateur::connect {
namespace {

absl::StatusOr<std::vector<Route>> Routes(const Place& place) {
  // A program's own .env yields to the environment, so a gateway named there must be carried over.
  Layers layers(place);
  RETURN_IF_ERROR(layers.AddFile(place.folder + "/.env"));
  layers.AddEnvironment();

  std::vector<Route> routes;
  const auto add = [&](const char* variable, const char* standard, const char* built_in) {
    Route route{standard, built_in, layers.Find({variable}), "", {variable}};
    if (!route.url().empty()) routes.push_back(std::move(route));
  };
  add("ANTHROPIC_BASE_URL", "https://api.anthropic.com", "anthropic");
  add("GOOGLE_GEMINI_BASE_URL", "https://generativelanguage.googleapis.com", "gemini");
  // With either of these, a new OPENAI_BASE_URL would be refused or would take its place.
  const size_t before = routes.size();
  add("AZURE_OPENAI_ENDPOINT", "", "");
  add("OPENAI_API_BASE", "", "");
  add("OPENAI_BASE_URL", routes.size() == before ? "https://api.openai.com/v1" : "", "openai");
  return routes;
}

absl::StatusOr<std::vector<Setting>> ForLaunch(const Place& place, const Setup& setup,
                                               Launch& launch) {
  // A program on the Claude Agent SDK is Claude Code underneath.
  launch.environment = WithToolSearch(setup, *EnvironmentAlone(place));
  return std::vector<Setting>();
}

}  // namespace

const Client kSdkProgram{
    "other",   "",     "NODE_EXTRA_CA_CERTS", Routes, EnvironmentAlone, NothingIsManaged,
    ForLaunch, nullptr};

}  // namespace secateur::connect
