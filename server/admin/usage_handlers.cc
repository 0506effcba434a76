#include "secateur/v1/admin_usage.pb.h"
#include "server/admin/handlers.h"
#include "server/ledger/usage.h"

namespace secateur::server {
namespace {

absl::StatusOr<v1::GetUsageResponse> GetUsage(Call& call, const v1::GetUsageRequest& request) {
  v1::GetUsageResponse response;
  ASSIGN_OR_RETURN(*response.mutable_answer(),
                   QueryUsage(call.db, request.query(), call.now, call.fleet.forget_hosts_after));
  return response;
}

}  // namespace

void AddUsageHandlers(Api& api) { api.Reads(v1::ROLE_VIEWER, GetUsage); }

}  // namespace secateur::server
