#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agent/dialect/request.h"

// A deferred tool is out of the prompt until the model asks for it. It asks by calling a loader: a
// tool that the client itself runs, so that the load stands in the client's own history and the
// agent can read it from every later request. Running conversations depend on the texts here.
namespace secateur::agent {

struct Dialect;

inline constexpr std::string_view kLoaderName = "load_tools";
inline constexpr std::string_view kLoaderDescription =
    "Loads the definitions of deferred tools, so that you can call them.";
inline constexpr std::string_view kLoaderSchema =
    R"({"type":"object","properties":{"names":{"type":"array","items":{"type":"string"},)"
    R"("description":"The exact names of the tools to load"}},"required":["names"]})";

// How a deferred tool leaves the prompt and comes back. The numbers are stored in pins.
enum class Loading : uint8_t {
  // Nothing is deferred.
  kNone = 0,
  // It is sent with `defer_loading`, and the loader's result refers to it. The cache is kept.
  kByReference = 1,
  // It is cut, and comes back in an item after the loader's result. The cache is kept.
  kByInsertion = 2,
  // It is cut, and comes back in the tool array with its MCP server. The cache is rewritten.
  kByRestoring = 3,
};

// Whether it is our `load_tools`. A program's own tool of that name is, only if it takes `names`.
bool IsLoadTools(const Tool& tool, const rules::ToolId& id);

// The loader that the model can see; empty if there is none. `load_tools` works with every way of
// loading, but ToolSearch only by reference.
rules::ToolId FindLoader(const Request& request, Loading loading);

// The served loader that the history calls, whether or not the client has it now; or empty.
rules::ToolId CalledLoader(const History& history);

// Whether the history shows a load that only an agent's catalogue would have led to.
bool HasLoaded(const Request& request);

// What that client calls the loader.
rules::ToolId LoaderOf(std::string_view client);

// One call to the loader.
struct Load {
  // As the model wrote them.
  std::vector<std::string> names;
  // The provider holds the call, and what it named is not known: it loads every deferred tool.
  bool all = false;
  // The client's result; missing where the edit leaves results alone.
  json::Value result;
  // The last of the results that came with it.
  json::Value last_result;
  // It is in the newest turn, so no earlier request had it.
  bool is_new = false;
};

// What is known of a call that only the provider holds.
struct HeldCall {
  bool to_loader = false;
  // Empty if they were not seen.
  std::string arguments;

  size_t Weight() const { return sizeof *this + arguments.size(); }
};

class HeldCalls {
 public:
  virtual ~HeldCalls() = default;
  // By CallKey of its id.
  virtual std::optional<HeldCall> Find(uint64_t call_key) = 0;
};

// The history's calls to `loader`, but for those that failed. `held` may be null.
std::vector<Load> ReadLoads(const Request& request, const Dialect& dialect,
                            const rules::ToolId& loader, Loading loading, HeldCalls* held);

}  // namespace secateur::agent
