#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "server/advice/evidence.h"
#include "server/advice/impact.h"
#include "server/advice/question.h"

namespace secateur::tools {

// A tool's evidence, sorted by what the planned lists do to it on each host.
struct Coverage {
  // Takes in the same tool of another client.
  Coverage& operator+=(const Coverage& other);

  std::set<std::string> clients;
  rules::ToolId id;
  int64_t bytes = 0;
  int64_t tokens = 0;
  int64_t catalogue_tokens = 0;
  int64_t schema_tokens = 0;

  ToolUse all;
  // On the hosts where no list keeps, defers or removes it; and on those where one defers it.
  ToolUse open;
  ToolUse deferred;
  bool is_open = false;
  // What sending it cost on the open hosts that do not compact its schema.
  int64_t uncompacted_micros = 0;
  bool is_uncompacted = false;

  // Lists' names. `cut_by` are in force; the others may be planned.
  std::set<std::string> kept_by;
  std::set<std::string> deferred_by;
  std::set<std::string> removed_by;
  std::set<std::string> cut_by;
  // Those that will defer or remove it where that is not so yet.
  std::set<std::string> scheduled_by;

  // The dollars of hosts that keep or remove it are left out: no new entry saves those.
  UseByGroup by_group;
};

// Applies a question's lists to the evidence. It borrows both.
class Coverer {
 public:
  Coverer(const Question& question, const Evidence& evidence);

  Coverage Cover(const std::string& name, const std::string& client, Offer offer);

 private:
  HostJudges in_force_;
  HostJudges planned_;
  // For each of the evidence's groups, its groups in those two.
  std::vector<std::pair<size_t, size_t>> groups_;
};

}  // namespace secateur::tools
