#include "common/ledger/causes.h"
#include "common/ledger/csv.h"
#include "secateur/v1/admin_usage.pb.h"
#include "server/admin/handlers.h"
#include "server/ledger/corrections.h"
#include "server/ledger/usage.h"
#include "server/store/settings.h"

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
  std::vector<v1::UsageQuery> queries = {request.query()};
  queries.insert(queries.end(), request.more_queries().begin(), request.more_queries().end());
  ASSIGN_OR_RETURN(std::vector<v1::UsageAnswer> answers,
                   QueryUsages(call.db, queries, call.now, call.fleet.forget_hosts_after));
  v1::GetUsageResponse response;
  for (v1::UsageAnswer& answer : answers) {
    if (answer.group().find("cause") != std::string::npos) AddWasteFixes(response);
    *(response.has_answer() ? response.add_more_answers() : response.mutable_answer()) =
        std::move(answer);
  }
  if (request.csv()) response.set_csv(ledger::UsageCsv(response.answer()));
  return response;
}

absl::StatusOr<v1::RepriceResponse> Reprice(Call& call, const v1::RepriceRequest& request) {
  ASSIGN_OR_RETURN(const v1::Pricing pricing, GetPricing(call.db));
  ASSIGN_OR_RETURN(v1::RepriceResponse response,
                   RepriceSome(call.db, request, pricing, call.actor, call.now));
  const v1::Correction& made = response.correction();
  if (made.id() != request.resume().correction() && response.has_correction()) {
    RETURN_IF_ERROR(call.Audit(made.undoes() == 0 ? "usage.reprice" : "usage.undo",
                               fmt::format("correction {}", made.id()),
                               fmt::format("{} to {}: {}", made.from(), made.to(), made.reason())));
  }
  return response;
}

absl::StatusOr<v1::ListCorrectionsResponse> ReadCorrections(Call& call,
                                                            const v1::ListCorrectionsRequest&) {
  ASSIGN_OR_RETURN(const std::vector<v1::Correction> corrections, ListCorrections(call.db));
  v1::ListCorrectionsResponse response;
  response.mutable_corrections()->Assign(corrections.begin(), corrections.end());
  return response;
}

}  // namespace

void AddUsageHandlers(Api& api) {
  api.Reads(v1::ROLE_VIEWER, GetUsage);
  api.Reads(v1::ROLE_VIEWER, ReadCorrections);
  api.Writes(v1::ROLE_OPERATOR, Reprice);
}

}  // namespace secateur::server
