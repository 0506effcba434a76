#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "common/rules/tool_id.h"
#include "secateur/v1/tools.pb.h"
#include "server/advice/question.h"

namespace secateur::tools {

// What advice would change in one list, before that is written as a request.
struct Draft {
  // As it is planned; or, for a new one, with just its name and scope.
  v1::ToolList list;
  bool is_new = false;

  std::vector<std::string> remove;
  std::vector<std::string> defer;
  // Tools to take out of `defer`, and the others that it has been seen to defer.
  std::vector<rules::ToolId> bring_back;
  std::vector<rules::ToolId> stay_deferred;
  bool schemas = false;
  std::set<std::string> cache;
  // The figures and reasons.
  v1::Proposal proposal;

  bool empty() const {
    return remove.empty() && defer.empty() && bring_back.empty() && !schemas && cache.empty();
  }
};

// A draft for the list of that name, or for one that is yet to be made with this scope.
Draft DraftOf(const Question& question, const std::string& name, const std::string& hosts,
              const std::string& client = "");

// The same for the first of NAME, NAME-2 and so on that is free or has this scope.
Draft DraftOfOwnList(const Question& question, const std::string& name, const std::string& hosts,
                     const std::string& client = "");

// With its request and command. `days` and `hosts` are those of the evidence.
v1::Proposal Finish(const Draft& draft, int64_t days, int64_t hosts);

}  // namespace secateur::tools
