#include <algorithm>
#include <map>
#include <unordered_map>

#include "secateur/v1/admin_estimate.pb.h"
#include "server/admin/handlers.h"
#include "server/advice/impact.h"
#include "server/ledger/evidence.h"
#include "server/store/lists.h"

namespace secateur::server {
namespace {

using rules::Action;

constexpr int kDays = 30;
constexpr int64_t kSecondsPerDay = 86'400;

// In micros, over the days of evidence.
struct Worth {
  double saved = 0;
  double equivalent_saved = 0;
  double given_back = 0;

  void Add(const v1::ToolRow& row, Action before, Action after) {
    const bool was_out = before >= Action::kDefer;
    const bool is_out = after >= Action::kDefer;
    if (was_out && !is_out) {
      given_back +=
          static_cast<double>(row.avoided_micros()) - static_cast<double>(row.load_micros());
    }
    if (was_out || !is_out) return;
    const auto cost = static_cast<double>(row.cost_micros());
    const auto equivalent = static_cast<double>(row.equivalent_cost_micros());
    if (cost + equivalent <= 0) return;
    double share = 1;
    if (after == Action::kDefer) {
      if (row.loader_conversations() <= 0 || row.conversations() <= 0 || row.tokens() <= 0) return;
      const auto ratio = [](int64_t part, int64_t whole) {
        return std::min(static_cast<double>(part) / static_cast<double>(whole), 1.0);
      };
      share = ratio(row.loader_conversations(), row.conversations()) *
                  (1 - ratio(row.catalogue_tokens(), row.tokens())) -
              static_cast<double>(row.projected_load_micros()) / (cost + equivalent);
    }
    saved += share * cost;
    equivalent_saved += share * equivalent;
  }
};

// Hosts that have the same lists before the change, and the same after it.
struct Group {
  // As HostJudges numbers them.
  size_t before = 0;
  size_t after = 0;
  // By client, then by tool: what is done to it before and after.
  std::unordered_map<std::string, std::unordered_map<std::string, std::pair<Action, Action>>>
      actions;
};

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
  tools::HostJudges before(ListsWith(in_force, name, request.before()));
  tools::HostJudges after(ListsWith(in_force, name, request.after()));

  const absl::Time since = call.now - absl::Hours(24) * kDays;
  ASSIGN_OR_RETURN(const std::vector<Host> hosts, HostsSeenSince(call.db, since));
  // Hosts with the same lists share their verdicts, and those that the list is not for go unread.
  std::map<std::pair<size_t, size_t>, Group> groups;
  std::unordered_map<int64_t, Group*> group_of;
  ASSIGN_OR_RETURN(const Selector was_for, Selector::Parse(request.before().hosts()));
  ASSIGN_OR_RETURN(const Selector is_for, Selector::Parse(request.after().hosts()));
  for (const Host& host : hosts) {
    if (!(request.has_before() && was_for.Matches(host.labels)) &&
        !(request.has_after() && is_for.Matches(host.labels))) {
      continue;
    }
    const std::pair lists(before.GroupOf(&host.labels), after.GroupOf(&host.labels));
    group_of[host.number] =
        &groups.try_emplace(lists, Group{lists.first, lists.second}).first->second;
  }
  Worth worth;
  const int64_t today = absl::ToUnixSeconds(call.now) / kSecondsPerDay;
  int64_t days = 0;
  const auto visit = [&](int64_t host, const v1::ToolRow& row) {
    days = std::max({days, today - row.day() / kSecondsPerDay + 1, int64_t{1}});
    Group& group = *group_of.at(host);
    const auto [actions, is_new] = group.actions[row.client()].try_emplace(row.tool());
    if (is_new) {
      const auto tool = rules::ToolId::FromFullName(row.tool(), row.tool_namespace());
      // Reports name no path, so a list that is only for some paths counts for nothing.
      actions->second = {before.For(group.before, row.client(), "").Of(tool).action,
                         after.For(group.after, row.client(), "").Of(tool).action};
    }
    worth.Add(row, actions->second.first, actions->second.second);
  };
  RETURN_IF_ERROR(
      VisitToolRows(call.db, since, [&](int64_t host) { return group_of.contains(host); }, visit));

  v1::EstimateChangeResponse response;
  if (days == 0) return response;
  const auto monthly = [&](double micros) {
    return static_cast<int64_t>(
        std::clamp(micros * kDays / static_cast<double>(days), -1e18, 1e18));
  };
  response.set_days(static_cast<int32_t>(days));
  response.set_saved_micros(monthly(worth.saved));
  response.set_equivalent_saved_micros(monthly(worth.equivalent_saved));
  response.set_given_back_micros(monthly(worth.given_back));
  return response;
}

}  // namespace

void AddEstimateHandlers(Api& api) { api.Reads(v1::ROLE_VIEWER, EstimateChange); }

}  // namespace secateur::server
