#pragma once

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
};

std::vector<Shape> RecordedShapes();

// A share of each shape's tools, for lists to choose from.
extern const std::vector<std::string> kListable;

}  // namespace secateur::simulation
