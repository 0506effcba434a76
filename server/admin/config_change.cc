#include "server/admin/config_change.h"

#include "common/base/text.h"
#include "common/ledger/counts.h"
#include "common/protos/schema.h"
#include "secateur/v1/link.pb.h"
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

}  // namespace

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

absl::Status StorePricing(Call& call, const v1::Pricing& pricing) {
  RETURN_IF_ERROR(SetPricing(call.db, pricing));
  return call.Audit("pricing.set", "",
                    fmt::format("{} endpoint overrides; {}", pricing.overrides().endpoints_size(),
                                pricing.has_table() ? "the table of " + pricing.table().date()
                                                    : "the bundled table"));
}

}  // namespace secateur::server
