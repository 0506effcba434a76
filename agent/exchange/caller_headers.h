#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "agent/exchange/head.h"

namespace secateur::agent {

// One entry of `callers` in a host's file: a request header that says who is calling.
struct CallerHeader {
  std::string name;
  std::string header;
  // Only a digest of the salt and the value is kept.
  bool hashed = false;
  std::string salt;

  bool operator==(const CallerHeader&) const = default;
};

// Each name with its value, which is empty if the request lacks the header.
using Callers = std::vector<std::pair<std::string, std::string>>;

Callers ReadCallers(std::span<const CallerHeader> named, std::span<const Header> headers);

}  // namespace secateur::agent
