#include <map>

#include "common/base/text.h"
#include "common/pricing/limits.h"
#include "common/rules/list_patch.h"
#include "server/admin/config_change.h"
#include "server/admin/handlers.h"
#include "server/lists/guard.h"
#include "server/lists/review.h"
#include "server/rollout/autopilot.h"
#include "server/rollout/edits.h"
#include "server/rollout/plan/autopilot_plan.h"
#include "server/store/lists.h"
#include "server/store/rollouts.h"
#include "server/store/settings.h"

namespace secateur::server {
namespace {

using Action = rollout::Reconciliation::Action;

// One list that the fleet or the declaration has.
struct Item {
  v1::ToolList before;
  v1::ToolList after;
  // Null for a list that the declaration lacks.
  const v1::DeclaredList* declared = nullptr;
  // The list's autopilot as it is, and a line about the file's change to that, if any.
  std::optional<v1::Autopilot> autopilot;
  std::string autopilot_line;
  rollout::Reconciliation plan;
  v1::ListChange change;
};

using Items = std::map<std::string, Item>;

absl::StatusOr<Items> Pair(const std::vector<v1::ListRevision>& in_force,
                           const v1::Declaration& declaration) {
  Items items;
  if (declaration.has_lists()) {
    for (const v1::ListRevision& list : in_force) items[list.list().name()].before = list.list();
  } else if (!declaration.lists().empty()) {
    return Invalid("a declaration with lists must set has_lists");
  }
  for (const v1::DeclaredList& declared : declaration.lists()) {
    const std::string name = Printable(declared.list().name());
    Item& item = items[name];
    if (std::exchange(item.declared, &declared) != nullptr) {
      return Invalid("list {} is declared twice", name);
    }
    absl::StatusOr<v1::ToolList> after = rules::Normalized(declared.list());
    RETURN_IF_ERROR(Within("list " + name, after.status()));
    item.after = *std::move(after);
  }
  return items;
}

// A file turns off only an autopilot that a file has asked for. While one is on, the fields that it
// owns stay as they are.
absl::Status PlanAutopilot(Call& call, const std::string& name, Item& item) {
  if (item.declared == nullptr) return absl::OkStatus();
  ASSIGN_OR_RETURN(item.autopilot, FindAutopilot(call.db, name));
  const std::string was = item.autopilot ? rollout::Describe(item.autopilot->settings()) : "";
  if (item.declared->has_autopilot()) {
    RETURN_IF_ERROR(Within("list " + name + ": autopilot",
                           rollout::IntervalOf(item.declared->autopilot()).status()));
    const std::string wanted = rollout::Describe(item.declared->autopilot());
    if (was != wanted)
      item.autopilot_line = (was.empty() ? "+ autopilot " : "~ autopilot ") + wanted;
  } else if (item.autopilot && item.autopilot->declared()) {
    item.autopilot_line = "- autopilot";
    return absl::OkStatus();
  }
  if (!item.before.name().empty() && (item.autopilot || item.declared->has_autopilot())) {
    rollout::LeaveToAutopilot(item.before, item.after);
  }
  return absl::OkStatus();
}

absl::Status ApplyAutopilot(Call& call, const std::string& name, const Item& item) {
  if (item.declared == nullptr) return absl::OkStatus();
  if (item.declared->has_autopilot()) {
    return rollout::TurnOn(call, name, item.declared->autopilot(), /*declared=*/true).status();
  }
  return item.autopilot_line.empty() ? absl::OkStatus() : rollout::TurnOff(call, name).status();
}

// The changes that are made at once are judged together, so that a `keep` can move from one list to
// another. Each rollout is then judged among the lists that they leave.
absl::Status GuardAll(Call& call, Items& items) {
  std::vector<rules::Change> direct;
  std::vector<rules::Change> rolled_out;
  for (const auto& [name, item] : items) {
    const v1::Rollout& proposal = item.plan.proposal;
    if (item.plan.action == Action::kCommit) direct.push_back({item.before, item.after});
    if (item.plan.action == Action::kStartRollout) {
      rolled_out.push_back({proposal.before(), proposal.after()});
    }
  }
  RETURN_IF_ERROR(CheckSize(call, direct, rolled_out));
  ASSIGN_OR_RETURN(tools::FleetLists fleet, LoadFleetLists(call.db));
  const auto guard = [&](std::span<const rules::Change> changes) -> absl::Status {
    ASSIGN_OR_RETURN(const auto reviews, GuardChanges(call, fleet, changes));
    for (const auto& [name, review] : reviews) *items.at(name).change.mutable_review() = review;
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(guard(direct));
  for (const rules::Change& change : direct) {
    std::erase_if(fleet.in_force, [&](const auto& list) { return list.name() == change.name(); });
    if (!change.after.name().empty()) fleet.in_force.push_back(change.after);
  }
  for (const rules::Change& change : rolled_out) RETURN_IF_ERROR(guard({&change, 1}));
  return absl::OkStatus();
}

// Works out and reviews all that an apply would do to the lists, and stores nothing.
absl::Status PlanAll(Call& call, Items& items, std::span<const Host> hosts) {
  Reviewer reviewer(call, hosts);
  for (auto& [name, item] : items) {
    RETURN_IF_ERROR(PlanAutopilot(call, name, item));
    item.change = reviewer.Describe({item.before, item.after});
    if (!item.autopilot_line.empty()) item.change.add_lines(item.autopilot_line);
    ASSIGN_OR_RETURN(item.plan, rollout::Reconcile(call, {item.before, item.after}, item.declared));
  }
  RETURN_IF_ERROR(GuardAll(call, items));
  for (auto& [name, item] : items) {
    v1::Review& review = *item.change.mutable_review();
    if (item.plan.action == Action::kRefuse) {
      review.set_refusal(item.plan.note);
    } else {
      item.change.set_note(item.plan.note);
    }
    item.change.set_held_back(item.plan.action == Action::kHoldBack);
    RETURN_IF_ERROR(reviewer.AddWarnings({item.before, item.after}, review));
  }
  return absl::OkStatus();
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

  ASSIGN_OR_RETURN(Items items, Pair(in_force, declaration));
  RETURN_IF_ERROR(PlanAll(call, items, hosts));
  for (auto& [name, item] : items) {
    if (apply != nullptr) {
      RETURN_IF_ERROR(rollout::CarryOut(call, item.plan, item.change, apply->options().force()));
      RETURN_IF_ERROR(ApplyAutopilot(call, name, item));
    }
    if (item.plan.action == Action::kNothing && item.plan.note.empty() &&
        item.autopilot_line.empty())
      continue;
    *plan.add_changes() = std::move(item.change);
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
  if (request.options().dry_run()) return Invalid("the dry run of Apply is Diff");
  v1::ApplyResponse response;
  ASSIGN_OR_RETURN(*response.mutable_plan(),
                   Reconcile(call, request.declaration(), hosts, &request));
  RETURN_IF_ERROR(Conclude(call, request.options()));
  std::vector<std::string> selectors(response.plan().pricing_changes() ? 1 : 0);
  for (const v1::ListChange& change : response.plan().changes()) AddSelectors(change, selectors);
  ASSIGN_OR_RETURN(*response.mutable_reach(), ReachOf(selectors, hosts, call.now));
  return response;
}

}  // namespace

void AddDeclarationHandlers(Api& api) {
  api.Reads(v1::ROLE_VIEWER, Diff);
  api.Writes(v1::ROLE_OPERATOR, Apply);
}

}  // namespace secateur::server
