#pragma once

#include <cstdint>
#include <vector>

#include "agent/dialect/request.h"

namespace secateur::agent {

// What may tell which conversation a request belongs to, apart from the marks in its history. No
// one clue holds for every client: ids are shared by subagents, change on a fork or are absent, and
// the first message changes on compaction. The accessors hash text, so call them only if needed.
class Clues {
 public:
  // `request` is borrowed. `session` is from the headers, or 0.
  Clues(const Request& request, uint64_t session, uint64_t tool_names);

  const Request& request() const { return request_; }
  const History& history() const { return request_.history; }

  // The client's own ids; 0 if it sent none.
  uint64_t session() const { return session_; }
  // The ids with the tools' names, which outlasts a compaction; 0 without ids.
  uint64_t SessionAndTools() const;

  // The words that it opened with.
  uint64_t Opening() const;
  // The words before its last answer: the same in each run of a job that opens with examples.
  uint64_t Examples() const;

  // Names that an earlier turn may have left, the surest first. The first `sure` include the ids.
  struct Names {
    std::vector<uint64_t> names;
    size_t sure = 0;
  };
  Names Sought() const;
  // Names for the next turn to find.
  std::vector<uint64_t> Left() const;

 private:
  // A hash of all that was said up to the request that held this many answers.
  uint64_t WordsUpTo(int answers) const;
  // Tells apart conversations that opened alike, once they have gone different ways.
  uint64_t Trail(int answers) const;

  const Request& request_;
  uint64_t session_;
  uint64_t tool_names_;
};

// The same for any order of the tools, and whether or not deferred ones or our loader are added.
uint64_t HashToolNames(const Request& request);

}  // namespace secateur::agent
