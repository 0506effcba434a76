#pragma once

#include <span>
#include <string>
#include <string_view>

#include "agent/dialect/dialect.h"

// What the model is told of deferred tools: a line for each, in the loader's description. Running
// conversations depend on these bytes.
namespace secateur::agent {

// At most 100 bytes of it, on one line. A longer one is cut at a comma or else between words.
std::string FirstSentence(std::string_view description);

// A line for each tool, with its name and the first sentence of its description. They stand by
// name, under their namespaces, so the client's order makes no difference.
std::string Catalogue(std::span<const Tool* const> tools);

// Our `load_tools`, with `lines` as its catalogue, as an element of the request's front container.
// It takes the place of the client's own rendering, which is missing while our server is down and
// differs between clients' versions.
std::string LoadToolsEntry(const Request& request, const Dialect& dialect,
                           const rules::ToolId& loader, std::string_view lines);

// What follows ToolSearch's own description, as the inside of a JSON string.
std::string ToolSearchAddition(std::string_view lines);

}  // namespace secateur::agent
