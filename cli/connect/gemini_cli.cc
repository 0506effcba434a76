#include <algorithm>

#include "cli/connect/client.h"
#include "common/base/status.h"

namespace secateur::connect {
namespace {

constexpr char kKeyLogin[] = "gemini-api-key";
constexpr char kLoaderVariable[] = "SECATEUR_LOADER_URL";

Key LoginKey() { return {"security", "auth", "selectedType"}; }

std::string OwnHome(const Place& place) {
  const std::string home = place.Variable("GEMINI_CLI_HOME");
  return home.empty() ? place.Home() : home;
}

std::string OwnFile(const Place& place) { return OwnHome(place) + "/.gemini/settings.json"; }

// It reads only the first that it finds. Empty if there is none.
std::string FirstDotenv(const Place& place, const std::vector<std::string>& folders) {
  for (const std::string& folder : folders) {
    for (const char* name : {"/.gemini/.env", "/.env"}) {
      if (place.Has(folder + name)) return folder + name;
    }
  }
  return "";
}

absl::StatusOr<Layers> Variables(const Place& place) {
  std::vector<std::string> folders = FoldersUpFrom(place.folder);
  folders.push_back(OwnHome(place));
  Layers variables(place);
  RETURN_IF_ERROR(variables.AddFile(FirstDotenv(place, folders)));
  variables.AddEnvironment();
  return variables;
}

absl::StatusOr<Layers> ReadSettings(const Place& place) {
  Layers settings(place);
  RETURN_IF_ERROR(settings.AddFile(OwnFile(place)));
  if (!place.folder.empty()) {
    RETURN_IF_ERROR(settings.AddFile(place.folder + "/.gemini/settings.json"));
  }
  return settings;
}

absl::StatusOr<std::vector<Route>> Routes(const Place& place) {
  ASSIGN_OR_RETURN(const Layers variables, Variables(place));
  ASSIGN_OR_RETURN(const Layers settings, ReadSettings(place));
  Route route{"https://generativelanguage.googleapis.com", "gemini"};
  route.key = {"GOOGLE_GEMINI_BASE_URL"};
  std::string login = settings.Value(LoginKey());
  if (login.empty() && variables.Enabled({"GOOGLE_GENAI_USE_GCA"})) login = "oauth-personal";
  if (login == "vertex-ai" || (login.empty() && variables.Enabled({"GOOGLE_GENAI_USE_VERTEXAI"}))) {
    const std::string region = variables.Value({"GOOGLE_CLOUD_LOCATION"});
    route = {.standard = VertexOrigin(region.empty() ? "global" : region),
             .key = {"GOOGLE_VERTEX_BASE_URL"}};
  } else if (!login.empty() && login != kKeyLogin && login != "gateway") {
    route.direct_because =
        "a Google login uses the Code Assist API, which secateur does not read; an API key works";
  }
  route.set = variables.Find(route.key);
  route.file = FirstDotenv(place, {OwnHome(place)});
  if (route.file.empty()) route.file = OwnHome(place) + "/.gemini/.env";
  return std::vector{route};
}

// With no login chosen it guesses one from its variables. A base URL makes it guess "gateway",
// which it then refuses.
absl::StatusOr<bool> MustBeToldItsLogin(const Place& place, const Setup& setup) {
  ASSIGN_OR_RETURN(const Layers variables, Variables(place));
  ASSIGN_OR_RETURN(const Layers settings, ReadSettings(place));
  return !settings.Find(LoginKey()) && variables.Find({"GEMINI_API_KEY"}) &&
         std::ranges::any_of(setup.base_urls,
                             [](const auto& base) { return base.route.built_in == "gemini"; });
}

absl::StatusOr<std::vector<Setting>> ForLaunch(const Place& place, const Setup& setup,
                                               Launch& launch) {
  launch.environment = AsVariables(setup);
  ASSIGN_OR_RETURN(const bool tell_login, MustBeToldItsLogin(place, setup));
  if (tell_login) launch.environment["GEMINI_CLI_AUTH_OVERRIDE"] = kKeyLogin;
  if (setup.loader_url.empty()) return std::vector<Setting>();

  // Only a file can give it an MCP server. It passes over one whose URL comes out empty.
  launch.environment[kLoaderVariable] = setup.loader_url;
  ASSIGN_OR_RETURN(const Layers settings, ReadSettings(place));
  if (!settings.Names({"mcpServers", kLoaderServer}).empty()) return std::vector<Setting>();
  return std::vector<Setting>{
      {OwnFile(place),
       {"mcpServers", kLoaderServer, "httpUrl"},
       fmt::format("${{{}:-}}", kLoaderVariable)},
      {OwnFile(place), {"mcpServers", kLoaderServer, "trust"}, "true", true}};
}

// Node reads its roots before any .env, and a project's own .env hides the user's.
absl::StatusOr<Lasting> ForGood(const Place& place, const Setup& setup) {
  Lasting lasting{BaseUrlSettings(setup), true};
  ASSIGN_OR_RETURN(const bool tell_login, MustBeToldItsLogin(place, setup));
  if (tell_login) lasting.settings.push_back({OwnFile(place), LoginKey(), kKeyLogin});
  return lasting;
}

}  // namespace

const Client kGeminiCli{"gemini-cli", "gemini",  "NODE_EXTRA_CA_CERTS",
                        Routes,       Variables, NothingIsManaged,
                        ForLaunch,    ForGood};

}  // namespace secateur::connect
