#include "server/admin/tool_on_host.h"

#include <set>

#include "common/base/status.h"
#include "common/base/text.h"
#include "common/rules/judge.h"
#include "server/store/lists.h"

namespace secateur::server {
namespace {

using Lists = google::protobuf::RepeatedPtrField<v1::ToolList>;

// No list of the fleet's can have these names.
constexpr const char* kOwnList = "the host's own list";
constexpr const char* kKeeps = "`secateur keep` on the host";

absl::StatusOr<Lists> ListsRunBy(sql::Connection& db, const v1::GetHostResponse& host) {
  Lists lists;
  for (const v1::RunningLists::List& running : host.running().lists()) {
    ASSIGN_OR_RETURN(const v1::ListRevision stored,
                     GetRevision(db, running.name(), running.revision()));
    v1::ToolList& list = *lists.Add() = stored.list();
    if (running.observed()) list.set_mode(v1::MODE_OBSERVE);
  }
  const v1::HostOverrides& overrides = host.host().overrides();
  (*lists.Add() = overrides.own_list()).set_name(kOwnList);
  v1::ToolList& keeps = *lists.Add();
  keeps.set_name(kKeeps);
  for (const v1::Keep& keep : overrides.keeps()) keeps.add_keep(keep.tool());
  return lists;
}

std::string Describe(const rules::Verdict& verdict) {
  const v1::ToolList& list = *verdict.list;
  const bool is_fleets = list.name() != kOwnList && list.name() != kKeeps;
  return fmt::format("{} by {}{} (`{}`){}", rules::PastTense(verdict.action),
                     is_fleets ? "list " : "", list.name(), verdict.entry,
                     list.paths().empty() ? "" : " on some paths");
}

std::string Fate(const Lists& lists, const rules::ToolId& tool, std::string_view client,
                 bool is_halted) {
  const rules::Judge enforced(lists, {.client = client});
  const rules::Verdict verdict = enforced.Of(tool);
  if (verdict.reason == rules::Reason::kListed) {
    return (is_halted ? "left alone during the halt, and otherwise " : "") + Describe(verdict);
  }
  if (verdict.list != nullptr) return "kept, since a list may not cut it";
  const rules::Judge observed(lists, {.client = client, .modes = rules::Modes::kAllEnforced});
  const rules::Verdict projected = observed.Of(tool);
  if (projected.action == rules::Action::kKeep) return "cut by no list";
  return "only observed; it would be " + Describe(projected);
}

}  // namespace

absl::StatusOr<std::vector<std::string>> ExplainToolOnHost(sql::Connection& db,
                                                           const v1::GetHostResponse& host,
                                                           const std::string& tool) {
  const absl::StatusOr<Lists> lists = ListsRunBy(db, host);
  if (!host.has_running() || absl::IsNotFound(lists.status())) {
    return std::vector<std::string>{
        "The server does not know what this host runs. Run `secateur why` on it to see."};
  }
  RETURN_IF_ERROR(lists.status());
  const rules::ToolId id(tool);
  const bool is_halted = host.running().halt() != v1::HALT_UNSPECIFIED;
  std::set<std::string> clients;
  for (const v1::ToolList& list : *lists)
    clients.insert(list.clients().begin(), list.clients().end());

  const std::string usual = Fate(*lists, id, "", is_halted);
  std::vector<std::string> lines;
  for (const std::string& client : clients) {
    const std::string fate = Fate(*lists, id, client, is_halted);
    if (fate != usual) lines.push_back(fmt::format("For {}, {} is {}.", client, tool, fate));
  }
  lines.push_back(
      fmt::format("{}{} is {}.", lines.empty() ? "" : "For other clients, ", tool, usual));
  return lines;
}

}  // namespace secateur::server
