#include "common/base/text.h"
#include "common/rules/audience.h"
#include "common/rules/list_patch.h"
#include "secateur/v1/admin_lists.pb.h"
#include "server/admin/config_change.h"
#include "server/admin/handlers.h"
#include "server/lists/guard.h"
#include "server/lists/history.h"
#include "server/lists/review.h"
#include "server/rollout/edits.h"
#include "server/rollout/plan/machine.h"
#include "server/rollout/transitions.h"
#include "server/store/lists.h"
#include "server/store/rollouts.h"
#include "server/store/settings.h"

namespace secateur::server {
namespace {

absl::Status NoSuchList(Call& call, const std::string& name) {
  ASSIGN_OR_RETURN(const std::vector<v1::ListRevision> lists, ListsInForce(call.db));
  std::vector<std::string> names;
  for (const v1::ListRevision& list : lists) names.push_back(list.list().name());
  const std::optional<std::string> nearest = Nearest(name, names);
  return absl::NotFoundError(fmt::format(
      "there is no list {}; {}", Printable(name),
      nearest ? "did you mean " + *nearest + "?" : "`secateur lists` shows those that there are"));
}

absl::StatusOr<std::optional<v1::ListRevision>> Expected(Call& call, const std::string& name,
                                                         const v1::EditOptions& options) {
  ASSIGN_OR_RETURN(std::optional<v1::ListRevision> list, ListInForce(call.db, name));
  const int64_t revision = list ? list->list().revision() : 0;
  if (!options.has_expected_revision() || options.expected_revision() == revision) return list;
  return absl::AbortedError(fmt::format(
      "list {} is at revision {}{}, not {}; look at `secateur lists history {}` and try again",
      Printable(name), revision, list ? " (by " + list->author() + ")" : "",
      options.expected_revision(), Printable(name)));
}

absl::StatusOr<v1::Review> ReviewEdit(Call& call, rules::Change change, Reviewer& reviewer) {
  RETURN_IF_ERROR(CheckSize(call, {&change, 1}));
  v1::Review review;
  ASSIGN_OR_RETURN(*review.mutable_refusal(), rollout::ObjectionTo(call, change));
  if (review.refusal().empty()) {
    ASSIGN_OR_RETURN(review, GuardChange(call, change));
  }
  RETURN_IF_ERROR(reviewer.AddWarnings(change, review));
  return review;
}

// Null `after` deletes the list.
template <typename Response>
absl::StatusOr<Response> Edit(Call& call, const std::optional<v1::ListRevision>& before,
                              const v1::ToolList* after, const v1::EditOptions& options,
                              std::string_view action, const std::string& note) {
  ASSIGN_OR_RETURN(const std::vector<Host> hosts, call.PresentHosts());
  const v1::ToolList none;
  const rules::Change lists{before ? before->list() : none, after != nullptr ? *after : none};
  Reviewer reviewer(call, hosts);
  Response response;
  v1::ListChange& change = *response.mutable_change() = reviewer.Describe(lists);
  if (rules::SameContents(lists.before, lists.after)) {
    *change.mutable_after() = change.before();
  } else {
    ASSIGN_OR_RETURN(*change.mutable_review(), ReviewEdit(call, lists, reviewer));
    if (!options.dry_run()) {
      RETURN_IF_ERROR(Enforce(change.review(), options.force()));
      RETURN_IF_ERROR(rollout::CommitDirectly(call, change, {action, note, options.force()}));
    }
  }
  if (!options.dry_run()) RETURN_IF_ERROR(Conclude(call, options));
  std::vector<std::string> selectors;
  AddSelectors(change, selectors);
  ASSIGN_OR_RETURN(*response.mutable_reach(), ReachOf(selectors, hosts, call.now));
  return response;
}

v1::ListFieldInfo Describe(const rules::ListField& field) {
  v1::ListFieldInfo info;
  info.set_key(std::string(field.key));
  info.set_label(std::string(field.label));
  info.set_kind(field.kind);
  info.set_help(std::string(field.help));
  std::tie(*info.mutable_patch_key(), *info.mutable_also_patch_key()) =
      rules::PatchJsonNames(field);
  if (field.choices != nullptr) {
    info.mutable_choices()->Assign(field.choices().begin(), field.choices().end());
  }
  return info;
}

absl::StatusOr<v1::ListInRollout> Describe(const v1::Rollout& rollout,
                                           std::span<const Host> hosts) {
  ASSIGN_OR_RETURN(const Selector selector,
                   Selector::Parse(rules::HostTerms(rollout.after().hosts())));
  ASSIGN_OR_RETURN(const rollout::Schedule schedule, rollout::ParseSchedule(rollout.plan()));
  const rollout::Cohort cohort = rollout::CohortOf(rollout, schedule);
  v1::ListInRollout coming;
  *coming.mutable_list() = rollout.after();
  coming.set_rollout(rollout.id());
  coming.set_author(rollout.author());
  coming.set_is_new(!rollout.has_before());
  for (const Host& host : hosts) {
    if (!selector.Matches(host.labels)) continue;
    coming.set_host_count(coming.host_count() + 1);
    if (cohort.Enforces(host.id, host.labels))
      coming.set_enforcing_hosts(coming.enforcing_hosts() + 1);
  }
  return coming;
}

absl::StatusOr<v1::ListListsResponse> ListLists(Call& call, const v1::ListListsRequest& request) {
  ASSIGN_OR_RETURN(std::vector<v1::ListRevision> lists, ListsInForce(call.db));
  ASSIGN_OR_RETURN(const std::vector<Host> hosts, call.PresentHosts());
  ASSIGN_OR_RETURN(const Settings settings, GetSettings(call.db));
  v1::ListListsResponse response;
  response.set_halt(settings.halt);
  for (const rules::ListField& field : rules::ListFields())
    *response.add_fields() = Describe(field);
  for (v1::ListRevision& revision : lists) {
    if (!request.name().empty() && request.name() != revision.list().name()) continue;
    ASSIGN_OR_RETURN(const Selector selector,
                     Selector::Parse(rules::HostTerms(revision.list().hosts())));
    v1::ListInForce& list = *response.add_lists();
    list.set_host_count(std::ranges::count_if(
        hosts, [&](const Host& host) { return selector.Matches(host.labels); }));
    *list.mutable_revision() = std::move(revision);
  }
  ASSIGN_OR_RETURN(const auto rollouts, UnfinishedRollouts(call.db, request.name()));
  for (const v1::Rollout& rollout : rollouts) {
    if (rollout.state() == v1::ROLLOUT_STATE_QUEUED) continue;
    ASSIGN_OR_RETURN(*response.add_in_rollout(), Describe(rollout, hosts));
  }
  if (!request.name().empty() && response.lists().empty() && rollouts.empty())
    return NoSuchList(call, request.name());
  return response;
}

absl::StatusOr<v1::ListRevisionsResponse> ListRevisions(Call& call,
                                                        const v1::ListRevisionsRequest& request) {
  ASSIGN_OR_RETURN(const int64_t below, PageStart(request.page_token()));
  const int size = PageSize(request.page_size());
  ASSIGN_OR_RETURN(std::vector<v1::ListRevision> revisions,
                   Revisions(call.db, request.name(), below, size));
  if (revisions.empty() && request.page_token().empty()) return NoSuchList(call, request.name());
  RETURN_IF_ERROR(Annotate(call.db, revisions));
  v1::ListRevisionsResponse response;
  response.mutable_revisions()->Add(revisions.begin(), revisions.end());
  if (!revisions.empty() && revisions.back().list().revision() > 1) {
    response.set_next_page_token(std::to_string(revisions.back().list().revision()));
  }
  return response;
}

absl::StatusOr<v1::SetListResponse> SetList(Call& call, const v1::SetListRequest& request) {
  ASSIGN_OR_RETURN(const auto before, Expected(call, request.patch().name(), request.options()));
  ASSIGN_OR_RETURN(const v1::ToolList after,
                   rules::Patched(before ? before->list() : v1::ToolList(), request.patch()));
  return Edit<v1::SetListResponse>(call, before, &after, request.options(), "list.set", "");
}

absl::StatusOr<v1::RollBackListResponse> RollBackList(Call& call,
                                                      const v1::RollBackListRequest& request) {
  ASSIGN_OR_RETURN(const auto before, Expected(call, request.name(), request.options()));
  std::optional<int64_t> number = request.revision();
  if (number == 0) {
    ASSIGN_OR_RETURN(number, PreviousRevision(call.db, request.name()));
  }
  if (!number && !before) return NoSuchList(call, request.name());
  if (!number) {
    return absl::FailedPreconditionError(
        fmt::format("list {0} has no earlier revision; `secateur lists delete {0}` takes it away",
                    request.name()));
  }
  ASSIGN_OR_RETURN(const v1::ListRevision target, GetRevision(call.db, request.name(), *number));
  if (target.deleted() && !before) return NoSuchList(call, request.name());
  return Edit<v1::RollBackListResponse>(call, before, target.deleted() ? nullptr : &target.list(),
                                        request.options(), "list.rollback",
                                        fmt::format("rollback to {}", *number));
}

absl::StatusOr<v1::DeleteListResponse> DeleteList(Call& call,
                                                  const v1::DeleteListRequest& request) {
  ASSIGN_OR_RETURN(const auto before, Expected(call, request.name(), request.options()));
  if (!before) return NoSuchList(call, request.name());
  return Edit<v1::DeleteListResponse>(call, before, nullptr, request.options(), "list.delete", "");
}

absl::StatusOr<v1::SetHaltResponse> SwitchHalt(Call& call, const v1::SetHaltRequest& request) {
  const v1::Halt halt = request.halt();
  if (!v1::Halt_IsValid(halt)) return Invalid("halt is neither observe nor strict");
  ASSIGN_OR_RETURN(const Settings settings, GetSettings(call.db));
  if (settings.halt != halt) {
    if (settings.halt != v1::HALT_UNSPECIFIED && request.has_expected_halt() &&
        settings.halt != request.expected_halt()) {
      return absl::AbortedError("someone has changed the halt meanwhile; look at it and try again");
    }
    RETURN_IF_ERROR(SetHalt(call.db, halt));
    RETURN_IF_ERROR(call.Audit(halt == v1::HALT_UNSPECIFIED ? "fleet.resume" : "fleet.halt", "",
                               halt == v1::HALT_STRICT ? "strict" : ""));
    if (halt != v1::HALT_UNSPECIFIED) RETURN_IF_ERROR(rollout::PauseForHalt(call));
  }
  ASSIGN_OR_RETURN(const std::vector<Host> hosts, call.PresentHosts());
  v1::SetHaltResponse response;
  response.set_halt(halt);
  ASSIGN_OR_RETURN(*response.mutable_reach(),
                   ReachOf(std::vector<std::string>(1), hosts, call.now));
  return response;
}

}  // namespace

void AddListHandlers(Api& api) {
  api.Reads(v1::ROLE_VIEWER, ListLists);
  api.Reads(v1::ROLE_VIEWER, ListRevisions);
  api.Writes(v1::ROLE_OPERATOR, SetList);
  api.Writes(v1::ROLE_OPERATOR, RollBackList);
  api.Writes(v1::ROLE_OPERATOR, DeleteList);
  api.Writes(v1::ROLE_OPERATOR, SwitchHalt);
}

}  // namespace secateur::server
