#include "server/advice/reported_name.h"

#include <algorithm>

#include "common/base/text.h"
#include "common/rules/lists.h"
#include "common/rules/tool_id.h"

namespace secateur::tools {
namespace {

bool Names(const v1::ToolList& list, const google::protobuf::RepeatedPtrField<std::string>& entries,
           std::string_view client, std::string_view tool) {
  const auto is_client = [&](const std::string& name) { return EqualsIgnoringCase(name, client); };
  if (rules::IsObserved(list) || (!client.empty() && !list.clients().empty() &&
                                  std::ranges::none_of(list.clients(), is_client))) {
    return false;
  }
  // A tool in a namespace is reported as namespace__name, and also answers to the name alone.
  // Claude Code has such names, but no namespaces.
  const rules::ToolId name =
      client == "claude-code" ? rules::ToolId(tool) : rules::ToolId::GuessFromFullName(tool);
  return std::ranges::any_of(entries,
                             [&](const std::string& entry) { return rules::Matches(entry, name); });
}

}  // namespace

bool Removes(const v1::ToolList& list, std::string_view client, std::string_view tool) {
  return Names(list, list.remove(), client, tool) && !Names(list, list.keep(), client, tool);
}

const v1::ToolList* KeptBy(const Lists& lists, std::string_view client, std::string_view tool) {
  for (const v1::ToolList* list : lists) {
    if (Names(*list, list->keep(), client, tool)) return list;
  }
  return nullptr;
}

const v1::ToolList* RemovedBy(const Lists& lists, std::string_view client, std::string_view tool) {
  if (KeptBy(lists, client, tool) != nullptr) return nullptr;
  for (const v1::ToolList* list : lists) {
    if (Names(*list, list->remove(), client, tool)) return list;
  }
  return nullptr;
}

}  // namespace secateur::tools
