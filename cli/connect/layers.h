#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/connect/client.h"

namespace secateur::connect {

// A client's sources of settings. What is added later wins.
class Layers {
 public:
  // A file that does not exist adds nothing.
  absl::Status AddFile(const std::string& file);
  absl::Status AddText(Syntax syntax, std::string text, const std::string& origin);
  // It answers for a key by the key's last name. `place` is borrowed.
  void AddEnvironment(const Place& place);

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
    std::unique_ptr<Settings> settings;
    const Place* place = nullptr;
  };
  std::vector<Layer> layers_;
};

// `folder` and each above it, nearest first; none if it is empty.
std::vector<std::string> FoldersUpFrom(const std::string& folder);
bool Exists(const std::string& path);

// Fills in `standard` or `direct_because`, from the AWS variables in `layers` under `table`.
void DescribeBedrock(const Layers& layers, const Key& table, BaseUrlSetting& route);
// With no trailing slash and no version.
std::string VertexOrigin(const std::string& region);

// For a client that reads the route's key from the environment.
absl::Status PointByVariable(const Place& place, const BaseUrlSetting& route,
                             const std::string& url, Launch& launch);

}  // namespace secateur::connect
