#include "cli/connect/layers.h"
#include "common/base/status.h"

namespace secateur::connect {
namespace {

// It reads only the first that it finds. Empty if there is none.
std::string FirstDotenv(const std::vector<std::string>& folders) {
  for (const std::string& folder : folders) {
    for (const char* name : {"/.gemini/.env", "/.env"}) {
      if (Exists(folder + name)) return folder + name;
    }
  }
  return "";
}

absl::StatusOr<std::vector<BaseUrlSetting>> Routes(const Place& place) {
  std::string home = place.Variable("GEMINI_CLI_HOME");
  if (home.empty()) home = place.Home();
  std::vector<std::string> folders = FoldersUpFrom(place.folder);
  folders.push_back(home);
  Layers variables;
  RETURN_IF_ERROR(variables.AddFile(FirstDotenv(folders)));
  variables.AddEnvironment(place);
  Layers settings;
  RETURN_IF_ERROR(settings.AddFile(home + "/.gemini/settings.json"));

  BaseUrlSetting route{"https://generativelanguage.googleapis.com", "gemini"};
  route.key = {"GOOGLE_GEMINI_BASE_URL"};
  const std::string login = settings.Value({"security", "auth", "selectedType"});
  if (login == "vertex-ai" || (login.empty() && variables.Enabled({"GOOGLE_GENAI_USE_VERTEXAI"}))) {
    const std::string region = variables.Value({"GOOGLE_CLOUD_LOCATION"});
    route = {.standard = VertexOrigin(region.empty() ? "global" : region),
             .key = {"GOOGLE_VERTEX_BASE_URL"}};
  } else if (!login.empty() && login != "gemini-api-key" && login != "gateway") {
    route.direct_because =
        "a Google login uses the Code Assist API, which secateur does not read; an API key works";
  }
  route.set = variables.Find(route.key);
  route.file = FirstDotenv({home});
  if (route.file.empty()) route.file = home + "/.gemini/.env";
  return std::vector{route};
}

}  // namespace

const Client kGeminiCli{"gemini-cli", "gemini", Routes, PointByVariable};

}  // namespace secateur::connect
