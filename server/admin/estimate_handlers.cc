#include <string>
#include <vector>

#include "secateur/v1/admin_estimate.pb.h"
#include "server/admin/handlers.h"
#include "server/advice/estimate.h"
#include "server/lists/tool_report.h"
#include "server/store/lists.h"

namespace secateur::server {
namespace {

constexpr int kDays = 30;

// The lists in force, with `list` in place of any that is called `name`.
tools::Lists ListsWith(const std::vector<v1::ListRevision>& in_force, const std::string& name,
                       const v1::ToolList& list) {
  tools::Lists lists;
  for (const v1::ListRevision& revision : in_force) {
    if (revision.list().name() != name) lists.push_back(&revision.list());
  }
  if (!list.name().empty()) lists.push_back(&list);
  return lists;
}

absl::StatusOr<v1::EstimateChangeResponse> EstimateChange(
    Call& call, const v1::EstimateChangeRequest& request) {
  for (const v1::ToolList* list : {&request.before(), &request.after()}) {
    if (!list->name().empty()) RETURN_IF_ERROR(rules::Normalized(*list).status());
  }
  const std::string& name = (request.has_after() ? request.after() : request.before()).name();
  ASSIGN_OR_RETURN(const std::vector<v1::ListRevision> in_force, ListsInForce(call.db));
  const tools::Lists before = ListsWith(in_force, name, request.before());
  const tools::Lists after = ListsWith(in_force, name, request.after());
  tools::Lists all = after;
  all.push_back(&request.before());

  std::vector<Selector> hosts;
  if (request.has_before()) {
    ASSIGN_OR_RETURN(hosts.emplace_back(), Selector::Parse(request.before().hosts()));
  }
  if (request.has_after()) {
    ASSIGN_OR_RETURN(hosts.emplace_back(), Selector::Parse(request.after().hosts()));
  }
  ASSIGN_OR_RETURN(const tools::Evidence evidence,
                   GatherEvidence(call, call.now - absl::Hours(24) * kDays, hosts, all));
  return tools::Estimate(evidence, before, after, call.now);
}

}  // namespace

void AddEstimateHandlers(Api& api) { api.Reads(v1::ROLE_VIEWER, EstimateChange); }

}  // namespace secateur::server
