#pragma once

#include <map>
#include <string>
#include <vector>

#include "cli/tools/tally.h"

namespace secateur::scan {

// With fewer calls than this, that a tool has none says nothing.
inline constexpr int64_t kLeastCalls = 100;

enum class Evidence { kEnough, kNoCalls, kFewCalls, kUnknownFiles };

struct Proposal {
  // Unless it is enough, all the rest is empty.
  Evidence evidence = Evidence::kEnough;
  // The client's optional tools that were never called.
  std::vector<std::string> remove;
  // Those that stay all the same, each with its reason, such as "--keep" or the called tool that
  // implies it.
  std::map<std::string, std::string> kept;
  // Offered and never called, but not known to be optional.
  std::vector<std::string> suggestions;
  // The o200k tokens of the candidates and suggestions whose definitions were recorded.
  std::map<std::string, int64_t> tokens;
  // Entries of `keep` that match no tool that is known, offered or called.
  std::vector<std::string> idle_keeps;
};

// `keep` has names and globs, in any letter case. With `force`, any call is evidence enough.
Proposal Propose(const std::string& client, const Tally& tally,
                 const std::vector<std::string>& keep, bool force);

// One line: what was read, over which window (0 days is all time), and what comes of it.
std::string Summary(const Tally& tally, const Proposal& proposal, const std::string& path,
                    int64_t days);

// The candidates' sizes, what is kept and the suggestions, as lines; empty if there are none.
std::string Details(const Tally& tally, const Proposal& proposal);

std::string ToJson(const Tally& tally, const Proposal& proposal, const std::string& summary);

}  // namespace secateur::scan
