#include "server/tools/service.h"

#include <algorithm>

#include "server/advice/advisor.h"
#include "server/ledger/evidence.h"
#include "server/store/lists.h"
#include "server/tools/guard.h"

namespace secateur::tools {
namespace {

constexpr int kDefaultDays = 30;

// The list that the recommendation is for. Its selector must be the one that the evidence is from.
absl::Status ChooseList(const v1::ListToolsRequest& request, Question& question) {
  question.hosts = request.hosts();
  for (int number = 1;; ++number) {
    question.list = number == 1 ? "unused" : fmt::format("unused-{}", number);
    if (!request.list().empty()) question.list = request.list();
    const auto existing = std::ranges::find(question.lists, question.list, &v1::ToolList::name);
    if (existing == question.lists.end()) return absl::OkStatus();
    if (!request.list().empty() && request.hosts().empty()) question.hosts = existing->hosts();
    if (existing->hosts() == question.hosts) return absl::OkStatus();
    if (!request.list().empty()) {
      return Invalid(R"(list {} is for the hosts "{}"; leave out --hosts, or name another list)",
                     question.list, existing->hosts());
    }
  }
}

absl::StatusOr<v1::ListToolsResponse> ListTools(server::Call& call,
                                                const v1::ListToolsRequest& request) {
  const int days = request.days() == 0 ? kDefaultDays : request.days();
  if (days < 0 || days * absl::Hours(24) > server::kKeepEvidence) {
    return Invalid("days: evidence is kept for {} days", server::kKeepEvidence / absl::Hours(24));
  }
  Question question{.now = call.now};
  if (request.min_conversations() > 0) question.min_conversations = request.min_conversations();
  ASSIGN_OR_RETURN(const auto in_force, server::ListsInForce(call.db));
  for (const v1::ListRevision& revision : in_force) question.lists.push_back(revision.list());
  RETURN_IF_ERROR(ChooseList(request, question));

  ASSIGN_OR_RETURN(const Selector selector, Selector::Parse(question.hosts));
  const absl::Time since = call.now - absl::Hours(24) * days;
  ASSIGN_OR_RETURN(const auto hosts, server::HostsSeenSince(call.db, since));
  Evidence evidence;
  for (const server::Host& host : hosts) {
    if (selector.Matches(host.labels)) evidence.hosts[host.number] = host.labels;
  }
  RETURN_IF_ERROR(server::VisitToolRows(
      call.db, since, [&](int64_t host) { return evidence.hosts.contains(host); },
      [&](int64_t host, const v1::ToolRow& row) { evidence.Add(host, row); }));
  return Advise(std::move(evidence), question);
}

}  // namespace

void Install(server::Api& api, server::FleetPolicy& fleet) {
  api.Reads(v1::ROLE_VIEWER, ListTools);
  fleet.edit_guards.emplace_back([](server::Call& call, const server::ListEdit& edit) {
    if (edit.force) return absl::OkStatus();
    return GuardCalledTools(call, edit.change.before(), edit.change.after());
  });
}

}  // namespace secateur::tools
