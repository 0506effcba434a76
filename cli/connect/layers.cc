#include "cli/connect/layers.h"

#include <filesystem>
#include <set>

#include "common/base/status.h"
#include "common/base/text.h"

namespace secateur::connect {

absl::Status Layers::AddFile(const std::string& file) {
  if (!place_->Has(file)) return absl::OkStatus();
  ASSIGN_OR_RETURN(std::string text, place_->Read(file));
  return AddText(SyntaxOf(file), std::move(text), file);
}

absl::Status Layers::AddText(Syntax syntax, std::string text, const std::string& origin) {
  ASSIGN_OR_RETURN(auto settings, ParseSettings(syntax, std::move(text), origin));
  layers_.push_back({origin, std::move(settings)});
  return absl::OkStatus();
}

void Layers::AddEnvironment() { layers_.emplace_back(); }

std::optional<Found> Layers::Find(const Key& key) const {
  for (auto layer = layers_.rbegin(); layer != layers_.rend(); ++layer) {
    Found found = layer->settings == nullptr
                      ? Found{place_->Variable(key.back()), "$" + key.back()}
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
    if (layer.settings == nullptr) {
      for (const auto& variable : place_->environment) names.insert(variable.first);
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

}  // namespace secateur::connect
