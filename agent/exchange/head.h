#pragma once

#include <span>
#include <string_view>

namespace secateur::agent {

struct Header {
  std::string_view name;
  std::string_view value;
};

// The first header of that name, in any letter case; empty if there is none.
std::string_view FindHeader(std::span<const Header> headers, std::string_view name);

struct RequestHead {
  std::string_view method;
  // The first path segment, and the host of the URL that it stands for (no port).
  std::string_view upstream;
  std::string_view host;
  // As the upstream gets it: with its base path, without the query, not percent-decoded.
  std::string_view path;
  // As the client sent them.
  std::span<const Header> headers;
};

struct ResponseHead {
  int status = 0;
  std::span<const Header> headers;
};

}  // namespace secateur::agent
