#pragma once

#include <map>
#include <string>
#include <vector>

#include "demo/standin/client.h"

namespace secateur::simulation {

// How one client opens a conversation: a recorded request, with its prose cut short.
struct Shape {
  standin::Conversation opening;
  // The headers that hold its conversation's id, and a subagent's.
  std::vector<std::string> id_headers;
  std::string subagent_header;
  // It names its session in metadata.user_id.
  bool id_in_body = false;
  // It forces a tool on its first turn.
  std::string forced;
  // The loader that it has, if any, and the tools that the client itself would show the model.
  std::string loader;
  std::vector<std::string> tools;
};

// With `loaders`, each client has one where it can.
std::vector<Shape> RecordedShapes(bool loaders);

// What a gateway calls the models of some shapes.
extern const std::map<std::string, std::string> kAliases;

// A share of each shape's tools, for lists to choose from.
extern const std::vector<std::string> kListable;

}  // namespace secateur::simulation
