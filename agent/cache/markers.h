#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "agent/cache/overlay.h"
#include "agent/dialect/dialect.h"

// How cache markers are written in the two APIs that have them.
namespace secateur::agent {

// A start of a prompt that ends where a marker could stand.
struct Prefix {
  uint64_t hash = 0;
  int64_t bytes = 0;
  // The block or tool that it ends with. It lasts as long as the parsed body.
  json::Value last;
  // It holds no message, so other conversations may begin with it too.
  bool shared = false;
};

// Whether the body has a marker anywhere, even in a place that we do not read.
bool MentionsMarker(MarkerSyntax syntax, json::Value root);

// The prefixes of a request with no markers, shortest first. `seed` is a hash of all else that
// divides the provider's cache, the tools as they are sent included. Takes time in proportion to
// the prompt's size.
std::vector<Prefix> PrefixesOf(MarkerSyntax syntax, const Request& request, const Overlay& body,
                               uint64_t seed);

void AddMarker(MarkerSyntax syntax, const Prefix& prefix, Overlay& body);

// Makes every marker of a Messages request ask for the long lifetime. Changes nothing and returns
// false if it has none, if the client chose a lifetime, or if an earlier edit has moved one: the
// provider refuses a long marker after a short one.
bool Lengthen(json::Value root, const Request& request, Overlay& body);

}  // namespace secateur::agent
