#pragma once

#include <optional>
#include <string_view>

#include "agent/dialect/dialect.h"

// What a model's name and its host tell of what it will accept. Gateways give models any name, so
// where a name tells nothing these assume the worst.
namespace secateur::agent {

// Whether the model checks that thinking is replayed with the tools that it was made with. True
// for any name that is not plainly an older Claude's.
bool BindsThinking(std::string_view model);

struct Destination {
  std::string_view model;
  std::string_view host;
  // What the host's file, `verify` or a refusal has said about deferral at this upstream.
  std::optional<bool> defers;
  // The client defers tools itself, and so sends whatever the platform needs for that.
  bool client_defers = false;
};

// The best way to load tools there that cannot break a conversation.
Loading SafeLoading(const Dialect& dialect, const Destination& destination);

}  // namespace secateur::agent
