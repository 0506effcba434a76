#include "cli/connect/launch.h"

#include <algorithm>
#include <optional>

#include <absl/strings/ascii.h>

#include "common/base/text.h"

extern char** environ;

namespace secateur::cli {
namespace {

struct Reference {
  size_t length;
  std::string value;
};

// The variable that `text` starts with, if it starts with one.
std::optional<Reference> ReadReference(std::string_view text, const Environment& environment) {
  const size_t close = text.find('}');
  if (close != std::string_view::npos && (text.starts_with("${") || text.starts_with("{env:"))) {
    std::string_view inside = text.substr(0, close).substr(text.find('{') + 1);
    if (inside.starts_with("env:")) inside.remove_prefix(4);
    const size_t dash = std::min(inside.find(":-"), inside.size());
    const auto set = environment.find(std::string(inside.substr(0, dash)));
    if (set != environment.end()) return Reference{close + 1, set->second};
    return Reference{close + 1, std::string(inside.substr(std::min(dash + 2, inside.size())))};
  }
  if (!text.starts_with('$')) return std::nullopt;
  const std::string name(text.begin() + 1, std::find_if(text.begin() + 1, text.end(), [](char c) {
                           return !absl::ascii_isalnum(c) && c != '_';
                         }));
  const auto set = environment.find(name);
  if (set == environment.end()) return std::nullopt;
  return Reference{name.size() + 1, set->second};
}

}  // namespace

Environment CurrentEnvironment() {
  Environment environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    environment.emplace(text.substr(0, text.find('=')), text.substr(text.find('=') + 1));
  }
  return environment;
}

std::string Expanded(std::string_view text, const Environment& environment) {
  std::string result;
  for (size_t at = 0; (at = text.find_first_of("${")) != std::string_view::npos;) {
    const Reference reference =
        ReadReference(text.substr(at), environment).value_or(Reference{1, {text[at]}});
    result.append(text.substr(0, at)).append(reference.value);
    text.remove_prefix(at + reference.length);
  }
  return result.append(text);
}

Image::Image(const Launch& launch, const std::vector<std::string>& withheld)
    : strings_(launch.arguments) {
  Environment environment = launch.environment;
  for (const auto& variable : CurrentEnvironment()) {
    if (!AnyGlobMatches(withheld, variable.first)) environment.insert(variable);
  }
  for (const auto& [name, value] : environment) strings_.push_back(name + "=" + value);
  for (std::string& text : strings_) {
    (arguments.size() < launch.arguments.size() ? arguments : variables).push_back(text.data());
  }
  arguments.push_back(nullptr);
  variables.push_back(nullptr);
}

absl::Status Image::Failure(int error) const {
  return absl::ErrnoToStatus(error, "cannot run " + Printable(strings_.front()));
}

}  // namespace secateur::cli
