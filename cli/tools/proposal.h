#pragma once

#include <map>
#include <string>
#include <vector>

#include "cli/tools/tally.h"

namespace secateur::scan {

struct Proposal {
  // The client's optional tools that were never called. None if nothing at all was called.
  std::vector<std::string> remove;
  // Those that stay all the same, each with the called tool that implies it, or "--keep".
  std::map<std::string, std::string> kept;
  // Offered and never called, but not known to be optional.
  std::vector<std::string> suggestions;
  // The o200k tokens of the candidates and suggestions whose definitions were recorded.
  std::map<std::string, int64_t> tokens;
  // Entries of `keep` that match no tool that is known, offered or called.
  std::vector<std::string> idle_keeps;
};

// `keep` has names and globs, in any letter case.
Proposal Propose(const std::string& client, const Tally& tally,
                 const std::vector<std::string>& keep);

// One line: what was read, over which window (0 days is all time), and what comes of it.
std::string Summary(const Tally& tally, const Proposal& proposal, const std::string& path,
                    int64_t days);

// The candidates' sizes, what is kept and the suggestions, as lines; empty if there are none.
std::string Details(const Tally& tally, const Proposal& proposal);

std::string ToJson(const Tally& tally, const Proposal& proposal, const std::string& summary);

}  // namespace secateur::scan
