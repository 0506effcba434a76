#include "server/admin/config_change.h"

#include "common/base/text.h"
#include "common/ledger/counts.h"
#include "common/protos/schema.h"
#include "common/rules/audience.h"
#include "secateur/v1/link.pb.h"
#include "server/store/settings.h"

namespace secateur::server {

absl::StatusOr<v1::Reach> ReachOf(std::span<const std::string> selectors,
                                  std::span<const Host> hosts, absl::Time now) {
  std::vector<Selector> parsed;
  for (const std::string& text : selectors) {
    ASSIGN_OR_RETURN(parsed.emplace_back(), Selector::Parse(rules::HostTerms(text)));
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

absl::Status Conclude(Call& call, const v1::EditOptions& options) {
  if (!options.now()) return absl::OkStatus();
  RETURN_IF_ERROR(RaiseMoveGeneration(call.db, call.now));
  return call.Audit("list.move", "", "also applied to running conversations");
}

absl::Status StorePricing(Call& call, const v1::Pricing& pricing) {
  RETURN_IF_ERROR(SetPricing(call.db, pricing));
  return call.Audit("pricing.set", "",
                    fmt::format("{} endpoint overrides; {}", pricing.overrides().endpoints_size(),
                                pricing.has_table() ? "the table of " + pricing.table().date()
                                                    : "the bundled table"));
}

}  // namespace secateur::server
