#include "server/lists/tool_report.h"

#include <algorithm>
#include <map>

#include "common/base/status.h"
#include "common/ledger/causes.h"
#include "common/ledger/counts.h"
#include "common/ledger/times.h"
#include "common/rules/audience.h"
#include "server/advice/advisor.h"
#include "server/ledger/evidence.h"
#include "server/ledger/tool_sums.h"
#include "server/ledger/usage.h"
#include "server/store/host_groups.h"
#include "server/store/lists.h"
#include "server/store/rollouts.h"

namespace secateur::server {
namespace {

constexpr int kDefaultDays = 30;

absl::Status AddLists(sql::Connection& db, tools::Question& question) {
  ASSIGN_OR_RETURN(const std::vector<v1::ListRevision> in_force, ListsInForce(db));
  ASSIGN_OR_RETURN(const std::vector<v1::Rollout> unfinished, UnfinishedRollouts(db, ""));
  std::map<std::string, const v1::ToolList*> planned;
  for (const v1::ListRevision& revision : in_force) {
    question.in_force.push_back(revision.list());
    planned[revision.list().name()] = &revision.list();
  }
  for (const v1::Rollout& rollout : unfinished) planned[rollout.list()] = &rollout.after();
  for (const auto& [name, list] : planned) question.planned.push_back(*list);
  ASSIGN_OR_RETURN(question.rolled_back, StoppedRollouts(db, ""));
  std::erase_if(question.rolled_back, [](const v1::Rollout& rollout) {
    return rollout.state() != v1::ROLLOUT_STATE_ROLLED_BACK;
  });
  return absl::OkStatus();
}

// Advice on a list must come from the evidence of that list's hosts.
absl::Status ChooseHosts(const v1::ListToolsRequest& request, tools::Question& question) {
  question.hosts = request.hosts();
  const auto list = std::ranges::find(question.planned, request.list(), &v1::ToolList::name);
  if (list == question.planned.end()) return absl::OkStatus();
  question.hosts = rules::HostTerms(list->hosts());
  if (request.hosts().empty() || request.hosts() == list->hosts()) return absl::OkStatus();
  return Invalid(R"(list {} is for the hosts "{}"; leave out --hosts, or name another list)",
                 list->name(), list->hosts());
}

// A limited viewer is not told of what went wrong on other people's hosts.
void ForgetOthersRollbacks(const tools::Evidence& evidence, tools::Question& question) {
  std::erase_if(question.rolled_back, [&](const v1::Rollout& rollout) {
    const auto selector = Selector::Parse(rules::HostTerms(rollout.after().hosts()));
    return !selector.ok() || std::ranges::none_of(evidence.groups, [&](const Labels& labels) {
      return selector->Matches(labels);
    });
  });
}

absl::Status AddSpend(Call& call, const std::string& hosts, absl::Time since,
                      tools::Evidence& evidence) {
  v1::UsageQuery query;
  query.set_from(ledger::FormatInstant(
      absl::FromCivil(absl::ToCivilDay(since, absl::UTCTimeZone()), absl::UTCTimeZone())));
  query.set_resolution("day");
  query.set_group("client,cause");
  query.set_hosts(hosts);
  query.set_labels("now");
  ASSIGN_OR_RETURN(const v1::UsageAnswer usage,
                   QueryUsage(call.db, query, call.now, call.fleet.forget_hosts_after));
  for (const v1::Counts& counts : usage.groups()) {
    tools::ClientSpend& spend = evidence.spend[counts.group_values(0)];
    const std::string& cause = counts.group_values(1);
    ledger::Add(counts, spend.all);
    if (cause == ledger::NameOf(ledger::Cause::kNoBreakpoints)) spend.no_breakpoints = counts;
    if (cause == ledger::NameOf(ledger::Cause::kExpired)) spend.expired = counts;
  }
  // A program with no tools has spend, and no other evidence.
  for (const v1::Counts& day : usage.buckets()) {
    ASSIGN_OR_RETURN(const absl::Time start,
                     ledger::ParseInstant(day.start(), absl::UTCTimeZone()));
    evidence.first_day = std::min(evidence.first_day, absl::ToUnixSeconds(start));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<tools::Evidence> GatherEvidence(Call& call, absl::Time since,
                                               std::span<const Selector> hosts,
                                               const tools::Lists& lists) {
  std::vector<Selector> selectors(hosts.begin(), hosts.end());
  for (const v1::ToolList* list : lists) selectors.push_back(tools::HostsOf(*list));
  ASSIGN_OR_RETURN(std::vector<HostGroup> groups, GroupHosts(call.db, since, selectors));
  tools::EvidenceBuilder builder;
  for (HostGroup& group : groups) {
    const auto matches = [&](const Selector& selector) { return selector.Matches(group.labels); };
    if (std::ranges::any_of(hosts, matches)) builder.AddGroup(std::move(group.labels), group.hosts);
  }
  RETURN_IF_ERROR(VisitToolPages(
      call.db, since, call.now, builder.Hosts(),
      [&](int64_t host, std::string_view report) { return builder.Add(host, report); }));
  return std::move(builder).Finish();
}

absl::StatusOr<v1::ListToolsResponse> ReportOnTools(Call& call, const v1::ListToolsRequest& request,
                                                    bool for_autopilot) {
  const int days = request.days() == 0 ? kDefaultDays : request.days();
  if (days < 0 || days * absl::Hours(24) > kKeepEvidence) {
    return Invalid("days: evidence is kept for {} days", kKeepEvidence / absl::Hours(24));
  }
  tools::Question question{.now = call.now, .list = request.list(), .for_autopilot = for_autopilot};
  if (request.min_conversations() > 0) question.min_conversations = request.min_conversations();
  RETURN_IF_ERROR(AddLists(call.db, question));
  RETURN_IF_ERROR(ChooseHosts(request, question));

  ASSIGN_OR_RETURN(const Selector selector, Selector::Parse(question.hosts));
  const absl::Time since = call.now - absl::Hours(24) * days;
  tools::Lists lists;
  for (const v1::ToolList& list : question.in_force) lists.push_back(&list);
  for (const v1::ToolList& list : question.planned) lists.push_back(&list);
  for (const v1::Rollout& rollout : question.rolled_back) lists.push_back(&rollout.after());
  ASSIGN_OR_RETURN(tools::Evidence evidence, GatherEvidence(call, since, {&selector, 1}, lists));
  if (!call.hosts.empty()) ForgetOthersRollbacks(evidence, question);
  RETURN_IF_ERROR(AddSpend(call, question.hosts, since, evidence));
  return tools::Advise(std::move(evidence), question);
}

}  // namespace secateur::server
