#pragma once

#include <cstdint>
#include <map>

#include "common/rules/judge.h"
#include "server/advice/evidence.h"

// What an edit costs where others keep a client's prompt in the provider's cache.
//
// A conversation that finds its tools and system prompt cached by others pays for a read. Once any
// tool is edited, the prompt starts differently from theirs, and all that is left of that start has
// to be written. So the cost falls on a list as a whole, however little it cuts. Agents report what
// such a write would have cost in each unedited request that read what its host had not cached.
namespace secateur::tools {

// A cache that is not the one that organisations share was kept warm by the fleet's own
// organisation. Hosts that get the same edit keep that warm for each other too, so this leaves of
// such a client's figures one host's share.
void ShareWritesWithinOrganisation(Evidence& evidence);

// What a verdict is sure to do to a tool with that many `schema_tokens`.
Edit EditOf(const rules::Verdict& verdict, int64_t schema_tokens, const ToolUse& use);

// Adds up what a change would cost in such writes. It errs high.
class SharedCacheLoss {
 public:
  // Call it for every tool of the group, also for those that the change leaves alone.
  void Add(size_t group, int64_t tokens, const ToolUse& use, Edit before, Edit after);

  // Over the evidence's days, flat fees included.
  int64_t Micros() const;

 private:
  // A tool's weight is its figure for each token, which tells in how many of those requests it was.
  struct Group {
    double micros = 0;
    double greatest_weight = 0;
    double edited_before = 0;
    double edited_after = 0;
  };

  std::map<size_t, Group> groups_;
};

// Whether a saving is clearly larger than the loss that comes with it.
bool Outweighs(int64_t saving_micros, int64_t loss_micros);

}  // namespace secateur::tools
