#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <absl/status/statusor.h>

namespace secateur::http {

struct Address {
  // A name or a numeric address; IPv6 without its brackets.
  std::string host;
  uint16_t port = 0;

  // HOST:PORT, with brackets where they are needed.
  std::string ToString() const;
  bool operator==(const Address&) const = default;
};

// Reads HOST:PORT or [IPV6]:PORT. To a listener, port 0 means any free port.
absl::StatusOr<Address> ParseAddress(std::string_view text);

// Judges the spelling alone: `localhost` and names under it, 127.0.0.0/8 and ::1.
bool IsLoopback(std::string_view host);

// Whether, by its spelling, `dialled` leads to the listener at the numeric address `bound`.
bool Reaches(const Address& dialled, const Address& bound);

// Whether a request with these Host and Origin headers (empty if absent) may have been made by a
// web page elsewhere. A loopback listener refuses it.
bool IsForeign(std::string_view host_header, std::string_view origin_header);

}  // namespace secateur::http
