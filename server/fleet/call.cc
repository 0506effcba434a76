#include "server/fleet/call.h"

#include <limits>

#include <absl/strings/numbers.h>

#include "common/base/status.h"
#include "common/base/text.h"
#include "server/store/access.h"
#include "server/store/settings.h"

namespace secateur::server {
namespace {

constexpr int kDefaultPageSize = 100;
constexpr int kMaxPageSize = 10'000;

}  // namespace

absl::StatusOr<int64_t> Call::Change() {
  if (change == 0) {
    ASSIGN_OR_RETURN(change, MarkChanged(db));
  }
  return change;
}

absl::Status Call::Audit(std::string_view action, std::string_view subject,
                         std::string_view detail) {
  return AddAuditEntry(db, now, actor, action, subject, detail);
}

absl::StatusOr<std::vector<Host>> Call::PresentHosts() {
  return HostsPresent(db, now, fleet.forget_hosts_after);
}

std::string RoleName(v1::Role role) {
  return Lowercase(v1::Role_Name(role).substr(std::string_view("ROLE_").size()));
}

int PageSize(int requested) {
  return requested <= 0 ? kDefaultPageSize : std::min(requested, kMaxPageSize);
}

absl::StatusOr<int64_t> PageStart(const std::string& token) {
  int64_t start = std::numeric_limits<int64_t>::max();
  if (token.empty() || absl::SimpleAtoi(token, &start)) return start;
  return Invalid("page_token is not one that this server gave");
}

}  // namespace secateur::server
