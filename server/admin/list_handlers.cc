#include <map>

#include "common/base/text.h"
#include "common/ledger/counts.h"
#include "common/pricing/limits.h"
#include "common/rpc/schema/schema.h"
#include "secateur/v1/admin_lists.pb.h"
#include "secateur/v1/link.pb.h"
#include "server/admin/handlers.h"
#include "server/admin/list_edit.h"
#include "server/store/lists.h"
#include "server/store/settings.h"

namespace secateur::server {
namespace {

// Every host may be sent all of them, in one message.
constexpr size_t kMaxLists = 1000;
constexpr size_t kMaxBytesOfLists = 4 << 20;

const std::string& NameOf(const v1::ListChange& change) {
  return (change.has_after() ? change.after() : change.before()).name();
}

absl::Status NoSuchList(Call& call, const std::string& name) {
  ASSIGN_OR_RETURN(const std::vector<v1::ListRevision> lists, ListsInForce(call.db));
  std::vector<std::string> names;
  for (const v1::ListRevision& list : lists) names.push_back(list.list().name());
  const std::optional<std::string> nearest = Nearest(name, names);
  return absl::NotFoundError(fmt::format(
      "there is no list {}; {}", Printable(name),
      nearest ? "did you mean " + *nearest + "?" : "`secateur lists` shows those that there are"));
}

// Counts the hosts that any of the selectors matches.
absl::StatusOr<v1::Reach> ReachOf(std::span<const std::string> selectors,
                                  std::span<const Host> hosts, absl::Time now) {
  std::vector<Selector> parsed;
  for (const std::string& text : selectors) {
    ASSIGN_OR_RETURN(parsed.emplace_back(), Selector::Parse(text));
  }
  v1::Reach reach;
  v1::Hello hello;
  for (const Host& host : hosts) {
    if (std::ranges::none_of(parsed, [&](const Selector& s) { return s.Matches(host.labels); })) {
      continue;
    }
    reach.set_hosts(reach.hosts() + 1);
    if (!host.IsConnected(now)) continue;
    RETURN_IF_ERROR(rpc::Parse(host.hello, hello));
    reach.set_connected_hosts(reach.connected_hosts() + 1);
    reach.set_bound_conversations(ledger::SaturatingAdd(reach.bound_conversations(),
                                                        hello.heartbeat().bound_conversations()));
  }
  return reach;
}

void AddSelectors(const v1::ListChange& change, std::vector<std::string>& selectors) {
  if (change.has_before()) selectors.push_back(change.before().hosts());
  if (change.has_after()) selectors.push_back(change.after().hosts());
}

// Makes the change, if the guards let it, and gives `change` its new revision number.
absl::Status Commit(Call& call, v1::ListChange& change, bool force, std::string_view action,
                    const std::string& note) {
  for (const auto& guard : call.fleet.edit_guards) RETURN_IF_ERROR(guard(call, {change, force}));
  v1::ToolList list = change.after();
  list.set_name(NameOf(change));
  ASSIGN_OR_RETURN(const v1::ListRevision revision,
                   AddRevision(call.db, list, call.actor, call.now, note, !change.has_after()));
  RETURN_IF_ERROR(PutInForce(call.db, revision, call.now));
  if (change.has_after()) *change.mutable_after() = revision.list();
  return call.Audit(
      action, list.name(),
      fmt::format("revision {}{}: {}", revision.list().revision(), force ? ", forced" : "",
                  Join(std::vector(change.lines().begin(), change.lines().end()), "; ")));
}

// What every edit ends with.
absl::Status Conclude(Call& call, const v1::EditOptions& options) {
  ASSIGN_OR_RETURN(const std::vector<v1::ListRevision> lists, ListsInForce(call.db));
  size_t bytes = 0;
  for (const v1::ListRevision& list : lists) bytes += list.ByteSizeLong();
  if (lists.size() > kMaxLists || bytes > kMaxBytesOfLists) {
    return Invalid("a fleet has at most {} lists, of {} MiB together; use globs, or delete some",
                   kMaxLists, kMaxBytesOfLists >> 20);
  }
  if (!options.now()) return absl::OkStatus();
  RETURN_IF_ERROR(RaiseMoveGeneration(call.db, call.now));
  return call.Audit("list.move", "", "running conversations that are not bound move now");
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

// Null `after` deletes the list.
template <typename Response>
absl::StatusOr<Response> Edit(Call& call, const std::optional<v1::ListRevision>& before,
                              const v1::ToolList* after, const v1::EditOptions& options,
                              std::string_view action, const std::string& note) {
  ASSIGN_OR_RETURN(const std::vector<Host> hosts, call.PresentHosts());
  Response response;
  v1::ListChange& change = *response.mutable_change() = DescribeChange(before, after, hosts);
  if (change.lines().empty()) {
    *change.mutable_after() = change.before();
  } else {
    RETURN_IF_ERROR(Commit(call, change, options.force(), action, note));
  }
  RETURN_IF_ERROR(Conclude(call, options));
  std::vector<std::string> selectors;
  AddSelectors(change, selectors);
  ASSIGN_OR_RETURN(*response.mutable_reach(), ReachOf(selectors, hosts, call.now));
  return response;
}

absl::StatusOr<v1::ListListsResponse> ListLists(Call& call, const v1::ListListsRequest& request) {
  ASSIGN_OR_RETURN(std::vector<v1::ListRevision> lists, ListsInForce(call.db));
  ASSIGN_OR_RETURN(const std::vector<Host> hosts, call.PresentHosts());
  ASSIGN_OR_RETURN(const Settings settings, GetSettings(call.db));
  v1::ListListsResponse response;
  response.set_halt(settings.halt);
  for (v1::ListRevision& revision : lists) {
    if (!request.name().empty() && request.name() != revision.list().name()) continue;
    ASSIGN_OR_RETURN(const Selector selector, Selector::Parse(revision.list().hosts()));
    v1::ListInForce& list = *response.add_lists();
    list.set_host_count(std::ranges::count_if(
        hosts, [&](const Host& host) { return selector.Matches(host.labels); }));
    *list.mutable_revision() = std::move(revision);
  }
  if (!request.name().empty() && response.lists().empty()) return NoSuchList(call, request.name());
  return response;
}

absl::StatusOr<v1::ListRevisionsResponse> ListRevisions(Call& call,
                                                        const v1::ListRevisionsRequest& request) {
  ASSIGN_OR_RETURN(const int64_t below, PageStart(request.page_token()));
  const int size = PageSize(request.page_size());
  ASSIGN_OR_RETURN(const std::vector<v1::ListRevision> revisions,
                   Revisions(call.db, request.name(), below, size));
  if (revisions.empty() && request.page_token().empty()) return NoSuchList(call, request.name());
  v1::ListRevisionsResponse response;
  response.mutable_revisions()->Add(revisions.begin(), revisions.end());
  if (!revisions.empty() && revisions.back().list().revision() > 1) {
    response.set_next_page_token(std::to_string(revisions.back().list().revision()));
  }
  return response;
}

absl::StatusOr<v1::SetListResponse> SetList(Call& call, const v1::SetListRequest& request) {
  ASSIGN_OR_RETURN(const auto before, Expected(call, request.patch().name(), request.options()));
  ASSIGN_OR_RETURN(const v1::ToolList after, Patched(before, request.patch()));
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

absl::Status StorePricing(Call& call, const v1::Pricing& pricing) {
  RETURN_IF_ERROR(SetPricing(call.db, pricing));
  return call.Audit("pricing.set", "",
                    fmt::format("{} endpoint overrides; {}", pricing.overrides().endpoints_size(),
                                pricing.has_table() ? "the table of " + pricing.table().date()
                                                    : "the bundled table"));
}

// How one list differs from its declaration, if at all.
struct Difference {
  v1::ListChange change;
  // Null for a list that the declaration lacks.
  const v1::DeclaredList* declared = nullptr;
};

absl::StatusOr<std::vector<Difference>> Differences(const std::vector<v1::ListRevision>& in_force,
                                                    const v1::Declaration& declaration,
                                                    std::span<const Host> hosts) {
  struct Sides {
    std::optional<v1::ListRevision> before;
    const v1::DeclaredList* declared = nullptr;
  };
  std::map<std::string, Sides> lists;
  if (declaration.has_lists()) {
    for (const v1::ListRevision& list : in_force) lists[list.list().name()].before = list;
  } else if (!declaration.lists().empty()) {
    return Invalid("a declaration with lists must set has_lists");
  }
  for (const v1::DeclaredList& declared : declaration.lists()) {
    if (std::exchange(lists[declared.list().name()].declared, &declared) != nullptr) {
      return Invalid("list {} is declared twice", Printable(declared.list().name()));
    }
  }
  std::vector<Difference> differences;
  for (const auto& [name, sides] : lists) {
    absl::StatusOr<v1::ToolList> after = v1::ToolList();
    if (sides.declared != nullptr) after = Normalized(sides.declared->list());
    RETURN_IF_ERROR(Within("list " + Printable(name), after.status()));
    v1::ListChange change =
        DescribeChange(sides.before, sides.declared != nullptr ? &*after : nullptr, hosts);
    differences.push_back({std::move(change), sides.declared});
  }
  return differences;
}

// Null `apply` only plans.
absl::StatusOr<v1::Plan> Reconcile(Call& call, const v1::Declaration& declaration,
                                   std::span<const Host> hosts, const v1::ApplyRequest* apply) {
  ASSIGN_OR_RETURN(const std::vector<v1::ListRevision> in_force, ListsInForce(call.db));
  ASSIGN_OR_RETURN(v1::Pricing pricing, GetPricing(call.db));
  const std::string overrides = pricing.overrides().SerializeAsString();
  std::string state = overrides;
  for (const v1::ListRevision& list : in_force) state += list.SerializeAsString();
  v1::Plan plan;
  plan.set_version(VersionOf(state));
  if (apply != nullptr && !apply->expected_version().empty() &&
      apply->expected_version() != plan.version()) {
    return absl::AbortedError("the fleet has changed since that diff; run `secateur diff` again");
  }

  const bool force = apply != nullptr && apply->options().force();
  ASSIGN_OR_RETURN(std::vector<Difference> differences, Differences(in_force, declaration, hosts));
  for (auto& [change, declared] : differences) {
    std::optional<std::string> instead;
    if (declared != nullptr && call.fleet.take_over) {
      ASSIGN_OR_RETURN(instead,
                       call.fleet.take_over(call, {change, force}, *declared, apply == nullptr));
    }
    if (instead) {
      change.set_note(*instead);
    } else if (change.lines().empty()) {
      continue;
    } else if (apply != nullptr) {
      RETURN_IF_ERROR(Commit(call, change, force, "list.apply", "apply"));
    }
    *plan.add_changes() = std::move(change);
  }

  if (declaration.has_pricing() && declaration.pricing().SerializeAsString() != overrides) {
    plan.set_pricing_changes(true);
    *pricing.mutable_overrides() = declaration.pricing();
    RETURN_IF_ERROR(pricing::Validate(pricing));
    if (apply != nullptr) RETURN_IF_ERROR(StorePricing(call, pricing));
  }
  return plan;
}

absl::StatusOr<v1::DiffResponse> Diff(Call& call, const v1::DiffRequest& request) {
  ASSIGN_OR_RETURN(const std::vector<Host> hosts, call.PresentHosts());
  v1::DiffResponse response;
  ASSIGN_OR_RETURN(*response.mutable_plan(),
                   Reconcile(call, request.declaration(), hosts, nullptr));
  return response;
}

absl::StatusOr<v1::ApplyResponse> Apply(Call& call, const v1::ApplyRequest& request) {
  ASSIGN_OR_RETURN(const std::vector<Host> hosts, call.PresentHosts());
  v1::ApplyResponse response;
  ASSIGN_OR_RETURN(*response.mutable_plan(),
                   Reconcile(call, request.declaration(), hosts, &request));
  RETURN_IF_ERROR(Conclude(call, request.options()));
  std::vector<std::string> selectors(response.plan().pricing_changes() ? 1 : 0);
  for (const v1::ListChange& change : response.plan().changes()) AddSelectors(change, selectors);
  ASSIGN_OR_RETURN(*response.mutable_reach(), ReachOf(selectors, hosts, call.now));
  return response;
}

absl::StatusOr<v1::SetHaltResponse> SwitchHalt(Call& call, const v1::SetHaltRequest& request) {
  const v1::Halt halt = request.halt();
  if (!v1::Halt_IsValid(halt)) return Invalid("halt is neither observe nor strict");
  ASSIGN_OR_RETURN(const Settings settings, GetSettings(call.db));
  if (settings.halt != halt) {
    RETURN_IF_ERROR(SetHalt(call.db, halt));
    RETURN_IF_ERROR(call.Audit(halt == v1::HALT_UNSPECIFIED ? "fleet.resume" : "fleet.halt", "",
                               halt == v1::HALT_STRICT ? "strict" : ""));
    if (call.fleet.on_halt) RETURN_IF_ERROR(call.fleet.on_halt(call, halt));
  }
  ASSIGN_OR_RETURN(const std::vector<Host> hosts, call.PresentHosts());
  v1::SetHaltResponse response;
  response.set_halt(halt);
  ASSIGN_OR_RETURN(*response.mutable_reach(),
                   ReachOf(std::vector<std::string>(1), hosts, call.now));
  return response;
}

absl::StatusOr<v1::GetPricingResponse> ReadPricing(Call& call, const v1::GetPricingRequest&) {
  v1::GetPricingResponse response;
  ASSIGN_OR_RETURN(*response.mutable_pricing(), GetPricing(call.db));
  response.set_version(VersionOf(response.pricing().SerializeAsString()));
  return response;
}

absl::StatusOr<v1::SetPricingResponse> WritePricing(Call& call,
                                                    const v1::SetPricingRequest& request) {
  RETURN_IF_ERROR(pricing::Validate(request.pricing()));
  ASSIGN_OR_RETURN(const v1::GetPricingResponse stored, ReadPricing(call, {}));
  if (!request.expected_version().empty() && request.expected_version() != stored.version()) {
    return absl::AbortedError("someone else has just changed the prices; try again");
  }
  v1::SetPricingResponse response;
  response.set_version(VersionOf(request.pricing().SerializeAsString()));
  if (response.version() != stored.version())
    RETURN_IF_ERROR(StorePricing(call, request.pricing()));
  return response;
}

}  // namespace

void AddListHandlers(Api& api) {
  api.Reads(v1::ROLE_VIEWER, ListLists);
  api.Reads(v1::ROLE_VIEWER, ListRevisions);
  api.Reads(v1::ROLE_VIEWER, Diff);
  api.Reads(v1::ROLE_VIEWER, ReadPricing);
  api.Writes(v1::ROLE_OPERATOR, SetList);
  api.Writes(v1::ROLE_OPERATOR, RollBackList);
  api.Writes(v1::ROLE_OPERATOR, DeleteList);
  api.Writes(v1::ROLE_OPERATOR, Apply);
  api.Writes(v1::ROLE_OPERATOR, SwitchHalt);
  api.Writes(v1::ROLE_OPERATOR, WritePricing);
}

}  // namespace secateur::server
