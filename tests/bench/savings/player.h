#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <absl/time/time.h>

#include "tests/bench/savings/workload.h"
#include "tests/support/host/simulated_host.h"

namespace secateur::bench {

// The program that sends the requests.
struct Client {
  // JSON: its tools and the blocks of its system prompt, with no brackets around them.
  std::string tools;
  std::string system;
  std::string first_message;
  // What a list may defer or remove.
  std::vector<std::string> rare_tools;
  // The loader that it has by itself; empty if it is given ours when tools are deferred.
  std::string own_loader;
  // It sets cache markers and names its sessions, as Claude Code does.
  bool is_claude_code = true;

  // Its tools and system prompt are those of a recorded request of Claude Code's.
  static Client ClaudeCode(std::string_view recording);
  // It has the tools of the filesystem and GitHub servers, and sets no markers.
  static Client SdkProgram();
};

// A fault of the program's, which changes a request's tools, system prompt or model at some steps.
struct Request {
  std::string model;
  std::string tools;
  std::string system;
};
using Fault = std::function<void(size_t step, Request& request)>;

// One request as the provider billed it.
struct Billed {
  std::string model;
  standin::Tokens tokens;
  // To the next request of the session; infinite if there is none.
  absl::Duration gap = absl::InfiniteDuration();
  // Its history goes on from the request before.
  bool continues = false;
  // What the agent made of it.
  std::string cause;
  int64_t waste_micros = 0;
};

struct Play {
  const Client& client;
  const Month& month;
  // A ToolList in protobuf's text format; nothing for no agent.
  std::optional<std::string> list;
  std::string model = "claude-opus-5-6";
  Fault fault;
};

struct Played {
  int64_t bill_micros = 0;
  v1::Counts booked;
  std::vector<Billed> requests;
};

// Plays a month on a host and a provider of its own. Throws if a request is refused, or if the
// agent's spend is not the provider's bill.
Played Run(const Play& play);

// The rare tools that the month calls.
std::set<std::string> RareToolsCalled(const Client& client, const Month& month);

}  // namespace secateur::bench
