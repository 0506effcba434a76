#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "agent/dialect/dialect.h"
#include "agent/edit/cut.h"
#include "agent/edit/edit_spec.h"

namespace secateur::agent {

// Equal for requests that offer the same tools in the same bytes.
uint64_t HashTools(const Request& request);
std::vector<OfferedTool> OfferedTools(const Request& request);

// What becomes of a tool's entry in its array.
enum class Placement : uint8_t {
  // It stays, in the prompt unless the client has deferred it.
  kStays,
  // It stays with `defer_loading`, which takes it out of the prompt.
  kHidden,
  kGoes,
};

// Whether the tool is among those that open the prompt.
inline bool InPrompt(const Tool& tool, Placement placement) {
  return !tool.deferred && placement == Placement::kStays;
}

// What to do to one set of tools. It holds no pointer into a request, so it serves every request
// that has the same tools and the same spec.
struct Plan {
  // One for each of the request's tools.
  std::vector<Placement> placements;
  // By tool, the entries that are sent in another form.
  std::map<size_t, std::string> rewritten;
  // Our loader's entry, which goes before all others; empty if there is none.
  std::string loader;
  // The request's one tool array with all of the above done, where that is many small edits and
  // nothing else need change; otherwise empty.
  std::string array;
  Loading loading = Loading::kNone;
  // The tools that a load may name, by each of their names.
  std::multimap<std::string, size_t> deferred;

  // For the accounts. Null unless a list takes something.
  std::shared_ptr<const Cut> cut;
  // Equal for plans that show the model the same tools, and 0 if the body stays as it is.
  uint64_t effect = 0;
  // The tools that a list would have taken, had they not been needed.
  NameSet spared;
  // A list asks to defer tools, but the spec has no way to load them.
  bool could_defer = false;
};

Plan Decide(const Request& request, const Dialect& dialect, const EditSpec& spec);

// The deferred tools that a load names, each once.
std::vector<size_t> ToolsLoadedBy(const Load& load, const Plan& plan);

}  // namespace secateur::agent
