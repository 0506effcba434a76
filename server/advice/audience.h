#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include <absl/functional/function_ref.h>

#include "server/advice/draft.h"
#include "server/advice/weighing.h"

// What the advisor has worked out, from which it makes its table and its proposals.
namespace secateur::tools {

// A tool as one list sees it.
struct Weighed {
  Coverage coverage;
  Weighing weighing;
};

// By name.
using WeighedTools = std::map<std::string, Weighed>;

// The clients that share a list, and their tools.
struct Audience {
  Draft draft;
  std::set<std::string> clients;
  WeighedTools tools;
  // What following the verdicts may lose of a shared cache, over the evidence's days. The tools'
  // savings are net of it.
  int64_t shared_cache_micros = 0;
  // For the answer.
  std::vector<std::string> notes;
};

// How much evidence there is.
struct Basis {
  int64_t days = 1;
  int64_t hosts = 0;

  // A sum over those days, scaled to 30.
  int64_t Monthly(double micros) const {
    return std::llround(std::clamp(micros * 30 / static_cast<double>(days), -1e18, 1e18));
  }
  int64_t Monthly(int64_t micros) const { return Monthly(static_cast<double>(micros)); }
};

// Whether its verdict takes the tool out of the prompt.
bool IsLeftOut(const Weighed& tool);

// What would be lost of a shared cache if each tool also got that edit in each group.
int64_t SharedCacheLossOf(const WeighedTools& tools,
                          absl::FunctionRef<Edit(const Weighed&, size_t group)> edit_of);

// Takes that loss off the savings of the tools that would cause it. If they do not clearly outweigh
// it, they stay.
void AllowForSharedCache(Audience& audience, Basis basis);

// Whether a list can name the client. A newer agent may know others, which get rows and no list.
bool IsNameable(const std::string& client);

// The glob of the tool's MCP server; empty if it has none.
std::string ServerOf(const std::string& name, const Coverage& tool);

// Every tool that such a glob covers, whichever server it belongs to.
std::vector<const Weighed*> Covered(const WeighedTools& tools, const std::string& glob);

// What is advised for all of them together. A glob stands in for its tools only if it would do to
// each what is advised, or no harm.
v1::ToolVerdict VerdictOfServer(std::span<const Weighed* const> tools);

}  // namespace secateur::tools
