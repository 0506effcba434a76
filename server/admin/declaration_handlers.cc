#include <map>

#include "common/base/text.h"
#include "common/pricing/limits.h"
#include "common/rules/list_patch.h"
#include "server/admin/config_change.h"
#include "server/admin/handlers.h"
#include "server/admin/list_edit.h"
#include "server/store/lists.h"
#include "server/store/settings.h"

namespace secateur::server {
namespace {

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
    if (sides.declared != nullptr) after = rules::Normalized(sides.declared->list());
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
    } else if (rules::SameContents(change.before(), change.after())) {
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

}  // namespace

void AddDeclarationHandlers(Api& api) {
  api.Reads(v1::ROLE_VIEWER, Diff);
  api.Writes(v1::ROLE_OPERATOR, Apply);
}

}  // namespace secateur::server
