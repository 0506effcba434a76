#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/connect/place.h"
#include "cli/connect/settings/syntax.h"

namespace secateur::connect {

struct Found {
  std::string value;
  // A file, or a variable's name after a dollar sign.
  std::string origin;

  bool IsVariable() const { return origin.starts_with('$'); }
};

// A client's sources of settings. What is added later wins.
class Layers {
 public:
  // `place` is borrowed.
  explicit Layers(const Place& place) : place_(&place) {}

  // A file that does not exist adds nothing.
  absl::Status AddFile(const std::string& file);
  absl::Status AddText(Syntax syntax, std::string text, const std::string& origin);
  // It answers for a key by the key's last name, as a .env file does.
  void AddEnvironment();

  // An empty value is none.
  std::optional<Found> Find(const Key& key) const;
  std::string Value(const Key& key) const;
  // Whether it is set to anything that means yes.
  bool Enabled(const Key& key) const;
  // Of every layer, sorted.
  std::vector<std::string> Names(const Key& table) const;

 private:
  struct Layer {
    std::string origin;
    // Null for the environment.
    std::shared_ptr<const Settings> settings;
  };
  const Place* place_;
  std::vector<Layer> layers_;
};

// `folder` and each above it, nearest first; none if it is empty.
std::vector<std::string> FoldersUpFrom(const std::string& folder);

}  // namespace secateur::connect
