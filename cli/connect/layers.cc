#include "cli/connect/layers.h"

#include <filesystem>
#include <set>

#include "common/base/status.h"
#include "common/base/text.h"
#include "common/system/files.h"

namespace secateur::connect {

absl::Status Layers::AddFile(const std::string& file) {
  if (!Exists(file)) return absl::OkStatus();
  ASSIGN_OR_RETURN(std::string text, ReadFile(file));
  return AddText(SyntaxOf(file), std::move(text), file);
}

absl::Status Layers::AddText(Syntax syntax, std::string text, const std::string& origin) {
  ASSIGN_OR_RETURN(auto settings, ParseSettings(syntax, std::move(text), origin));
  layers_.push_back({origin, std::move(settings)});
  return absl::OkStatus();
}

void Layers::AddEnvironment(const Place& place) { layers_.push_back({.place = &place}); }

std::optional<Found> Layers::Find(const Key& key) const {
  for (auto layer = layers_.rbegin(); layer != layers_.rend(); ++layer) {
    Found found = layer->place != nullptr
                      ? Found{layer->place->Variable(key.back()), "$" + key.back()}
                      : Found{layer->settings->Get(key).value_or(""), layer->origin};
    if (!found.value.empty()) return found;
  }
  return std::nullopt;
}

std::string Layers::Value(const Key& key) const { return Find(key).value_or(Found()).value; }

bool Layers::Enabled(const Key& key) const {
  const std::string value = Lowercase(Trim(Value(key)));
  return value == "1" || value == "true" || value == "yes" || value == "on";
}

std::vector<std::string> Layers::Names(const Key& table) const {
  std::set<std::string> names;
  for (const Layer& layer : layers_) {
    if (layer.place != nullptr) {
      for (const auto& variable : layer.place->environment) names.insert(variable.first);
    } else {
      for (std::string& name : layer.settings->Names(table)) names.insert(std::move(name));
    }
  }
  return {names.begin(), names.end()};
}

std::vector<std::string> FoldersUpFrom(const std::string& folder) {
  std::vector<std::string> folders;
  for (std::filesystem::path at = folder; !at.empty(); at = at.parent_path()) {
    folders.push_back(at);
    if (!at.has_relative_path()) break;
  }
  return folders;
}

// A Python environment is often a folder named .env.
bool Exists(const std::string& path) {
  std::error_code unreadable;
  return std::filesystem::is_regular_file(path, unreadable);
}

void DescribeBedrock(const Layers& layers, const Key& table, BaseUrlSetting& route) {
  const auto variable = [&](const char* name) {
    Key key = table;
    key.emplace_back(name);
    return layers.Value(key);
  };
  const std::string region = variable("AWS_REGION");
  if (!region.empty()) route.standard = "https://bedrock-runtime." + region + ".amazonaws.com";
  if (variable("AWS_BEARER_TOKEN_BEDROCK").empty()) {
    route.direct_because =
        "it signs Bedrock requests with SigV4, which covers host, path and body, so that no proxy "
        "can prune them; a Bedrock API key in AWS_BEARER_TOKEN_BEDROCK is not signed";
  } else if (route.url().empty()) {
    route.direct_because = "its Bedrock region is not known; set AWS_REGION";
  }
}

std::string VertexOrigin(const std::string& region) {
  if (region == "global") return "https://aiplatform.googleapis.com";
  if (region == "us" || region == "eu") {
    return "https://aiplatform." + region + ".rep.googleapis.com";
  }
  return "https://" + region + "-aiplatform.googleapis.com";
}

absl::Status PointByVariable(const Place& /*place*/, const BaseUrlSetting& route,
                             const std::string& url, Launch& launch) {
  launch.environment[route.key.back()] = url;
  return absl::OkStatus();
}

}  // namespace secateur::connect
