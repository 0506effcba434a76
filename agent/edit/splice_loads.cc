#include <map>
#include <set>

#include <fmt/format.h>

#include "agent/edit/splice.h"

namespace secateur::agent {
namespace {

using json::Value;

void AddElement(std::string_view element, std::string& elements) {
  elements.append(elements.empty() ? "" : ",").append(element);
}

// The provider wants references alone, with no text beside them.
void ReferTo(const Request& request, std::span<const size_t> tools, Value result,
             json::Edits& edits) {
  const Value content = result["content"];
  std::string breakpoint;
  for (const Value block : content.Elements()) {
    if (const Value marker = block["cache_control"]; marker.IsObject()) {
      breakpoint = fmt::format(R"(,"cache_control":{})", marker.Raw());
    }
  }
  std::string blocks;
  for (const size_t tool : tools) {
    AddElement(fmt::format(R"({{"type":"tool_reference","tool_name":{}{}}})",
                           request.tools[tool].name.own.Raw(),
                           tool == tools.back() ? std::string_view(breakpoint) : ""),
               blocks);
  }
  if (content) {
    edits.Replace(content.Raw(), fmt::format("[{}]", blocks));
  } else {
    edits.Append(result, fmt::format(R"("content":[{}])", blocks));
  }
}

// The namespace that a tool stands in, with `tools` in place of its own.
std::string InNamespace(const ToolContainer& container, const std::string& tools) {
  json::Edits edits(container.holder.Raw());
  edits.Replace(container.value.Raw(), fmt::format("[{}]", tools));
  return edits.Apply();
}

void InsertAfter(const Request& request, const Plan& plan, std::span<const size_t> tools,
                 Value item, json::Edits& edits) {
  std::string entries;
  std::map<size_t, std::string> by_namespace;
  for (const size_t index : tools) {
    const Tool& tool = request.tools[index];
    const auto rewritten = plan.rewritten.find(index);
    AddElement(rewritten != plan.rewritten.end() ? rewritten->second : tool.entry.Raw(),
               tool.name.space ? by_namespace[tool.container] : entries);
  }
  for (const auto& [container, inner] : by_namespace) {
    AddElement(InNamespace(request.containers[container], inner), entries);
  }
  edits.Replace(
      item.Raw().substr(item.Raw().size()),
      fmt::format(R"(,{{"type":"additional_tools","role":"developer","tools":[{}]}})", entries));
}

}  // namespace

void SpliceLoads(const Request& request, const Plan& plan, std::span<const Load> loads,
                 json::Edits& edits) {
  std::set<size_t> inserted;
  for (const Load& load : loads) {
    if (!load.result) continue;
    std::vector<size_t> tools = ToolsLoadedBy(load, plan);
    if (plan.loading == Loading::kByInsertion) {
      std::erase_if(tools, [&](size_t tool) { return !inserted.insert(tool).second; });
      if (!tools.empty()) InsertAfter(request, plan, tools, load.last_result, edits);
    } else if (plan.loading == Loading::kByReference && !tools.empty()) {
      ReferTo(request, tools, load.result, edits);
    }
  }
}

}  // namespace secateur::agent
