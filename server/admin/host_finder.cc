#include "server/admin/host_finder.h"

#include <vector>

#include "common/base/status.h"
#include "common/base/text.h"
#include "server/fleet/enrolment.h"
#include "server/store/waiting_labels.h"

namespace secateur::server {

absl::Status HostFinder::ReadNames() {
  if (known_) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::vector<Host> hosts, HostsSeenSince(call_.db, absl::UnixEpoch()));
  auto& known = known_.emplace();
  for (const Host& host : hosts) {
    known.emplace(Lowercase(host.name),
                  Known{host.name, host.IsPresent(call_.now, call_.fleet.forget_hosts_after)});
  }
  return absl::OkStatus();
}

absl::StatusOr<Host> HostFinder::Find(const std::string& name) {
  ASSIGN_OR_RETURN(std::optional<Host> host, FindHost(call_.db, name));
  if (host) return *std::move(host);
  RETURN_IF_ERROR(ReadNames());
  const std::string lower = Lowercase(PlainHostname(name));
  for (const bool present : {true, false}) {
    for (const std::string& spelling : {lower, OtherLocalName(lower)}) {
      std::vector<std::string> fits;
      for (auto [each, end] = known_->equal_range(spelling); each != end; ++each) {
        if (each->second.present == present) fits.push_back(each->second.name);
      }
      if (fits.size() == 1) return Find(fits.front());
      if (!fits.empty()) return Invalid("host {} may be {}", Printable(name), Join(fits, " or "));
    }
  }
  return absl::NotFoundError(
      fmt::format("there is no host {}; `secateur agents --all` lists them", Printable(name)));
}

}  // namespace secateur::server
