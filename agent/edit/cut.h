#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "agent/dialect/loader.h"
#include "common/rules/judge.h"

// The tools that a request offers, and what an edit does to them. Definitions are held to count
// their tokens in memory: they are never stored, logged or reported.
namespace secateur::agent {

struct OfferedTool {
  rules::ToolId id;
  // The JSON that the client sent.
  std::string definition;
  // The client itself keeps it outside the prompt, so it costs nothing.
  bool deferred = false;
  // It is our `load_tools`, which a client without an agent would not send. An edit replaces it by
  // Cut::added, or cuts it, and that is no saving.
  bool is_loader = false;
};

// The tools of a request. Requests that offer the same tools share one.
struct Manifest {
  uint64_t hash = 0;
  std::vector<OfferedTool> tools;

  // The memory that it takes.
  size_t Weight() const {
    size_t bytes = 0;
    for (const OfferedTool& tool : tools) {
      bytes += sizeof tool + tool.id.full().size() + tool.definition.size();
    }
    return bytes;
  }
};

struct CutTool {
  // Into Manifest::tools.
  size_t index = 0;
  // The list that gets the saving.
  std::string list;
  int64_t revision = 0;
  // Never kKeep. A deferred tool that has been loaded is here only if it is compacted.
  rules::Action action = rules::Action::kRemove;
  // With kCompact, what is sent in the definition's place.
  std::string compacted;
};

// What an edit takes out of one manifest. Requests with the same manifest and edit share one.
struct Cut {
  // Tells apart the tools that open the prompt, so it changes just when the cache is lost. Never 0.
  uint64_t hash = 0;
  std::vector<CutTool> tools;
  // kNone unless tools are deferred.
  Loading loading = Loading::kNone;
  // What deferring adds to the prompt: our loader with its catalogue, or ToolSearch's catalogue.
  std::string added;
  // The deferred tools that the model has loaded by now, in order.
  std::vector<size_t> loaded;
};

}  // namespace secateur::agent
