#include "common/ledger/causes.h"
#include "common/ledger/csv.h"
#include "secateur/v1/admin_usage.pb.h"
#include "server/admin/handlers.h"
#include "server/ledger/usage.h"

namespace secateur::server {
namespace {

constexpr int kMaxMoreQueries = 4;

void AddWasteFixes(v1::GetUsageResponse& response) {
  for (const auto& [name, fix] : ledger::kCauses) {
    if (!fix.empty()) (*response.mutable_waste_fixes())[std::string(name)] = std::string(fix);
  }
}

absl::StatusOr<v1::GetUsageResponse> GetUsage(Call& call, const v1::GetUsageRequest& request) {
  if (request.more_queries_size() > kMaxMoreQueries) {
    return Invalid("more_queries holds at most {}", kMaxMoreQueries);
  }
  v1::GetUsageResponse response;
  const auto answer = [&](const v1::UsageQuery& query) {
    if (query.group().find("cause") != std::string::npos) AddWasteFixes(response);
    return QueryUsage(call.db, query, call.now, call.fleet.forget_hosts_after);
  };
  ASSIGN_OR_RETURN(*response.mutable_answer(), answer(request.query()));
  for (const v1::UsageQuery& query : request.more_queries()) {
    ASSIGN_OR_RETURN(*response.add_more_answers(), answer(query));
  }
  if (request.csv()) response.set_csv(ledger::UsageCsv(response.answer()));
  return response;
}

}  // namespace

void AddUsageHandlers(Api& api) { api.Reads(v1::ROLE_VIEWER, GetUsage); }

}  // namespace secateur::server
