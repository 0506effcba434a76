#pragma once

#include <cstdint>
#include <span>

#include "agent/exchange/head.h"

namespace secateur::agent {

// What a request's headers say of who sent it.
struct Caller {
  std::string_view user_agent;
  // A hash of the client's conversation and subagent ids; 0 if it sent none.
  uint64_t session = 0;
  // An AWS signature covers the body.
  bool signs_body = false;
  // See Request::attested.
  bool attested = false;
};

Caller ReadCaller(std::span<const Header> headers);

}  // namespace secateur::agent
