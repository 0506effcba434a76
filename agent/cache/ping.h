#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "agent/cache/overlay.h"
#include "agent/exchange/head.h"
#include "common/json/document.h"

// A ping is a Messages request sent again with no room for output. It reads the prompt from the
// cache, which starts the entry's lifetime anew, and does nothing else.
namespace secateur::agent {

// Turns a request into its ping. False if the provider would refuse that.
bool MakePing(json::Value root, Overlay& body);

// The path that answers what `path` does, but not as a stream.
std::string UnstreamedPath(std::string_view path);

// Whether an answer says that one of the account's rate limits is nearly or wholly used up.
bool IsNearRateLimit(const ResponseHead& head);

}  // namespace secateur::agent
