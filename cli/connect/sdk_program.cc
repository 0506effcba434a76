#include "cli/connect/layers.h"
#include "common/base/status.h"

namespace secateur::connect {
namespace {

absl::StatusOr<std::vector<BaseUrlSetting>> Routes(const Place& place) {
  // A program's own .env yields to the environment, so a gateway named there must be carried over.
  Layers layers;
  RETURN_IF_ERROR(layers.AddFile(place.folder + "/.env"));
  layers.AddEnvironment(place);

  std::vector<BaseUrlSetting> routes;
  const auto add = [&](const char* variable, const char* standard, const char* built_in) {
    BaseUrlSetting route{standard, built_in, layers.Find({variable}), "", {variable}};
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

}  // namespace

const Client kSdkProgram{"other", "", Routes, PointByVariable};

}  // namespace secateur::connect
