#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "agent/dialect/loader.h"
#include "agent/edit/frozen_lists.h"

namespace secateur::agent {

// Sorted and distinct.
using NameSet = std::vector<std::string>;

void AddName(std::string name, NameSet& names);
void AddNames(std::span<const Name> added, NameSet& names);
// By either of the tool's names.
bool HasTool(const NameSet& names, const rules::ToolId& tool);

// With the tools of a request, all that decides what is done to them. Equal specs give equal
// bytes, on every agent and in every release.
struct EditSpec {
  FrozenListsPtr lists = NoLists();
  // The loader that the conversation has; empty if it has none. Any other `load_tools` is cut, so
  // that adding ours to a client changes no running conversation.
  rules::ToolId loader;
  // With kNone, `loader` stays as the client sent it.
  Loading loading = Loading::kNone;
  // Stay in the prompt, whatever the lists say.
  NameSet spared;
  // Named by the model's loads.
  NameSet loaded;
  bool loaded_all = false;
  // If removed, these are declared as deferred, which leaves the earlier turns' prompt as it was.
  NameSet referenced;
  bool needs_a_tool = false;

  uint64_t Hash() const;

  // Adds what the request cannot do without. With `bound` thinking the prompt's tools must not
  // change, so what it newly requires is only declared, where the API can do that.
  void AddNeeds(const Request& request, const Dialect& dialect, bool bound);
  // The part of that which never makes a tool join the prompt.
  void AddReferences(const Request& request);
  void AddLoads(std::span<const Load> loads);
};

// For a conversation that begins, or moves to `lists`, with this request. `loader` is the request's
// for that way of loading; without one nothing is deferred.
EditSpec NewSpec(FrozenListsPtr lists, rules::ToolId loader, Loading loading,
                 const Request& request);

// Leaves every byte of that request as it is.
EditSpec NoEdit(const Request& request);

}  // namespace secateur::agent
