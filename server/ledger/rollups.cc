#include "server/ledger/rollups.h"

#include "common/base/status.h"

namespace secateur::server {

absl::Status Rollups::Add(ledger::Grain finest, int64_t time, const v1::LedgerKey& key, Cell cell,
                          Cost& cost) {
  auto known = routes_.find(cell.key);
  if (known == routes_.end()) {
    ASSIGN_OR_RETURN(Route route, RouteOf(key, cost));
    known = routes_.emplace(cell.key, std::move(route)).first;
  }
  const Route& route = known->second;
  cell.key = route.key;
  PagesOf(Scope::kLabelSet).Add(finest, time, cell.label_set, cell);
  for (const auto& [pages, caller] : route.callers) pages->Add(finest, time, caller, cell);
  return absl::OkStatus();
}

absl::StatusOr<Rollups::Route> Rollups::RouteOf(const v1::LedgerKey& key, Cost& cost) {
  Route route;
  v1::LedgerKey plain = key;
  plain.clear_callers();
  ASSIGN_OR_RETURN(route.key, keys_.Intern(plain, cost));
  for (const v1::CallerValue& caller : key.callers()) {
    ASSIGN_OR_RETURN(const std::optional<Scope> scope, ScopeOf(caller.name()));
    if (!scope || caller.value().empty()) continue;
    v1::LedgerKey alone;
    *alone.add_callers() = caller;
    ASSIGN_OR_RETURN(const int64_t owner, keys_.Intern(alone, cost));
    route.callers.emplace_back(&PagesOf(*scope), owner);
  }
  return route;
}

absl::StatusOr<std::optional<Scope>> Rollups::ScopeOf(const std::string& caller_name) {
  if (scopes_.empty()) {
    ASSIGN_OR_RETURN(scopes_, CallerScopes(db_));
  }
  if (!scopes_.contains(caller_name) && scopes_.size() < kMaxCallerNames) {
    // A writer alongside may be adding this same one.
    RETURN_IF_ERROR(db_.Exclude());
    RETURN_IF_ERROR(db_.Execute(
        "INSERT INTO caller_names VALUES ((SELECT COALESCE(MAX(scope) + 1, ?) FROM caller_names), "
        "?) ON CONFLICT (name) DO NOTHING",
        {static_cast<int>(Scope::kFirstCaller), caller_name}));
    ASSIGN_OR_RETURN(scopes_, CallerScopes(db_));
  }
  const auto scope = scopes_.find(caller_name);
  return scope == scopes_.end() ? std::nullopt : std::optional(scope->second);
}

absl::Status Rollups::Store() {
  if (pages_.empty()) return absl::OkStatus();
  RETURN_IF_ERROR(db_.Exclude());
  Cost shared;
  for (auto& [scope, pages] : pages_) RETURN_IF_ERROR(pages.Store(shared));
  return absl::OkStatus();
}

}  // namespace secateur::server
