#include "agent/dialect/loader.h"

#include <algorithm>
#include <set>

#include "agent/dialect/dialect.h"
#include "common/base/text.h"
#include "common/json/scratch.h"
#include "common/rules/lists.h"
#include "common/rules/protected_tools.h"

namespace secateur::agent {
namespace {

using json::Value;

// Models that were asked for an array now and then write one string.
std::vector<std::string> NamesIn(Value arguments) {
  const Value given = arguments["names"];
  std::vector<std::string> names = SplitList(given.String());
  for (const Value name : given.Elements()) names.push_back(name.String());
  return names;
}

std::vector<std::string> NamesInText(const std::string& arguments) {
  json::Scratch document;
  return NamesIn(document->Parse(arguments));
}

std::vector<std::string> NamesReferredTo(Value result) {
  std::vector<std::string> names;
  for (const Value block : result["content"].Elements()) {
    if (block["type"].Is("tool_reference")) names.push_back(block["tool_name"].String());
  }
  return names;
}

bool IsCallTo(const Name& callee, const rules::ToolId& loader) {
  // A call in the default namespace comes without it.
  return callee.own.Is(loader.name()) && (!callee.space.IsSet() || callee.space.Is(loader.space()));
}

bool Failed(Value result) {
  const Value status = result["status"];
  return result["is_error"].IsTrue() || status.Is("failed") || status.Is("running");
}

// Nullopt if the result failed.
std::optional<Load> LoadEndingIn(const History& history, size_t result) {
  const ToolResult& own = history.results[result];
  if (Failed(own.item)) return std::nullopt;
  size_t last = result;
  while (last + 1 < history.results.size() && history.results[last + 1].answers == own.answers) {
    ++last;
  }
  return Load{.result = own.item,
              .last_result = history.results[last].item,
              .is_new = own.answers == history.answers};
}

// The results that open the request answer calls that only the provider holds.
void ReadHeldLoads(const History& history, const Dialect& dialect, Loading loading, HeldCalls* held,
                   std::vector<Load>& loads) {
  for (size_t i = 0; i < history.results.size() && history.results[i].answers == 0; ++i) {
    const uint64_t key = CallKey(history.results[i].item[dialect.call_keys.result_id]);
    const std::optional<HeldCall> call = held != nullptr ? held->Find(key) : std::nullopt;
    // References take a result's place, so they must not be put into one that may be another's.
    if (call ? !call->to_loader : loading == Loading::kByReference) continue;
    if (std::optional<Load> load = LoadEndingIn(history, i)) {
      load->all = !call || call->arguments.empty();
      if (!load->all) load->names = NamesInText(call->arguments);
      loads.push_back(*std::move(load));
    }
  }
}

}  // namespace

bool IsLoadTools(const Tool& tool, const rules::ToolId& id) {
  return !tool.deferred && !tool.built_in &&
         (rules::IsServedLoader(id) ||
          (id.full() == kLoaderName && tool.entry.Raw().find(R"("names")") != std::string::npos));
}

rules::ToolId FindLoader(const Request& request, Loading loading) {
  rules::ToolId found;
  for (const Tool& tool : request.tools) {
    rules::ToolId id = tool.name.Id();
    if (loading == Loading::kByReference && rules::IsToolSearch(id) && !tool.deferred &&
        tool.declaration["description"].IsString()) {
      return id;
    }
    if (found.full().empty() && IsLoadTools(tool, id)) found = std::move(id);
  }
  return found;
}

rules::ToolId CalledLoader(const History& history) {
  for (const ToolCall& call : history.calls) {
    if (rules::ToolId id = call.name.Id(); rules::IsServedLoader(id)) return id;
  }
  return {};
}

bool HasLoaded(const Request& request) {
  std::set<std::string> referenced;
  for (const ToolResult& result : request.history.results) {
    for (std::string& name : NamesReferredTo(result.item)) referenced.insert(std::move(name));
  }
  return std::ranges::any_of(
             request.history.calls,
             [](const ToolCall& call) { return rules::IsLoadTools(call.name.Id()); }) ||
         std::ranges::any_of(request.tools, [&](const Tool& tool) {
           return !tool.deferred && !referenced.empty() && referenced.contains(tool.name.Full());
         });
}

rules::ToolId LoaderOf(std::string_view client) {
  return rules::ToolId(rules::FamilyOf(client) == "claude-code" ? "mcp__secateur__load_tools"
                       : client == "opencode"                   ? "secateur_load_tools"
                                                                : kLoaderName);
}

std::vector<Load> ReadLoads(const Request& request, const Dialect& dialect,
                            const rules::ToolId& loader, Loading loading, HeldCalls* held) {
  std::vector<Load> loads;
  if (loading == Loading::kNone) return loads;
  const History& history = request.history;
  const CallKeys& keys = dialect.call_keys;
  const bool searches = rules::IsToolSearch(loader);
  if (history.continues && !searches) ReadHeldLoads(history, dialect, loading, held, loads);

  size_t next_result = 0;
  for (const ToolCall& call : history.calls) {
    if (!IsCallTo(call.name, loader)) continue;
    std::optional<Load> load = Load{.is_new = call.answers == history.answers};
    if (loading != Loading::kByRestoring) {
      const auto& results = history.results;
      while (next_result < results.size() && results[next_result].answers < call.answers) {
        ++next_result;
      }
      load.reset();
      for (size_t i = next_result; i < results.size() && results[i].answers == call.answers; ++i) {
        if (results[i].item[keys.result_id].Raw() != call.item[keys.id].Raw()) continue;
        load = LoadEndingIn(history, i);
        break;
      }
    }
    if (!load) continue;
    const Value arguments = call.item[keys.arguments];
    load->names = searches               ? NamesReferredTo(load->result)
                  : arguments.IsString() ? NamesInText(arguments.String())
                                         : NamesIn(arguments);
    // ToolSearch writes the references itself.
    if (searches) load->result = {};
    loads.push_back(*std::move(load));
  }
  return loads;
}

}  // namespace secateur::agent
