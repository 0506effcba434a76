#include "agent/runtime/sources.h"

#include <algorithm>

#include "agent/runtime/keeps.h"
#include "common/base/status.h"
#include "common/pricing/billing.h"
#include "common/rules/fields.h"

namespace secateur::agent {
namespace {

// For a conversation whose pin is lost. The server's history does not know a host's own lists.
constexpr int kMostRemembered = 256;
constexpr size_t kMostRememberedBytes = 8 << 20;

void AddLocalLists(const Sources& sources, v1::ListSet& lists) {
  if (!rules::IsEmpty(sources.file.list)) *lists.add_lists() = sources.file.list;
  if (!sources.keeps.empty()) *lists.add_lists() = ListOfKeeps(sources.keeps);
}

// A failure outranks the host's file, and that outranks a pass.
void AddTrust(const Sources& sources, Settings& settings) {
  const Upstreams upstreams = UpstreamsOf(sources).value_or(Upstreams());
  for (const v1::Verification& run : sources.verified.runs()) {
    const auto upstream = upstreams.find(run.upstream());
    if (upstream != upstreams.end() && upstream->second.ToString() == run.url()) {
      settings.trust[run.upstream()].Add(run);
    }
  }
  for (const auto& [name, trust] : settings.trust) {
    if (const std::optional<bool> defers = trust.Defers()) {
      settings.defers.try_emplace(name, true).first->second &= *defers;
    }
  }
}

}  // namespace

v1::ListSet CurrentLists(const Sources& sources) {
  v1::ListSet lists = sources.fleet.policy().current();
  AddLocalLists(sources, lists);
  return lists;
}

HaltCause HaltOf(const Sources& sources) {
  return std::max(
      {HaltCause(), HaltCause{sources.fleet.policy().halt(), "fleet"},
       HaltCause{sources.local_halt, "local"},
       HaltCause{sources.file.observe ? v1::HALT_OBSERVE : v1::HALT_UNSPECIFIED, "file"}},
      [](const HaltCause& a, const HaltCause& b) { return a.halt < b.halt; });
}

bool Remember(const v1::ListSet& lists, v1::Policy& recent) {
  const std::string wanted = lists.SerializeAsString();
  if (wanted.empty() ||
      (!recent.earlier().empty() && recent.earlier(0).SerializeAsString() == wanted)) {
    return false;
  }
  v1::Policy updated;
  *updated.add_earlier() = lists;
  size_t bytes = 0;
  for (const v1::ListSet& earlier : recent.earlier()) {
    bytes += earlier.ByteSizeLong();
    if (updated.earlier_size() == kMostRemembered || bytes > kMostRememberedBytes) break;
    if (earlier.SerializeAsString() != wanted) *updated.add_earlier() = earlier;
  }
  recent = std::move(updated);
  return true;
}

Settings SettingsOf(const Sources& sources, const v1::Policy& recent) {
  const v1::Policy& fleet = sources.fleet.policy();
  Settings settings{.pool = sources.pool};
  v1::Policy& policy = settings.policy;
  *policy.mutable_current() = CurrentLists(sources);
  policy.set_halt(HaltOf(sources).halt);
  policy.set_move_generation(fleet.move_generation());
  *policy.mutable_history() = fleet.history();
  // The server's history also has what peers had while this agent was away. Where the two agree,
  // the repeat costs no try.
  for (int i = 0; i < std::max(fleet.earlier_size(), recent.earlier_size()); ++i) {
    if (i < recent.earlier_size()) *policy.add_earlier() = recent.earlier(i);
    if (i < fleet.earlier_size()) {
      AddLocalLists(sources, *policy.add_earlier() = fleet.earlier(i));
    }
  }
  for (const HostUpstream& upstream : sources.file.upstreams) {
    if (upstream.subscription) settings.subscription[upstream.name] = *upstream.subscription;
    if (upstream.defers) settings.defers[upstream.name] = *upstream.defers;
  }
  settings.keep_warm = {.daily_limit_micros = sources.file.keep_warm.daily_limit_micros,
                        .memory_bytes = static_cast<size_t>(sources.file.keep_warm.memory_mib)
                                        << 20};
  settings.billing = pricing::BillingEntries(sources.file.pricing);
  settings.billing.MergeFrom(sources.fleet_billing);
  settings.callers = sources.file.callers;
  AddTrust(sources, settings);
  return settings;
}

absl::StatusOr<Upstreams> UpstreamsOf(const Sources& sources) {
  Upstreams upstreams = BuiltInUpstreams();
  for (const HostUpstream& upstream : sources.file.upstreams) {
    if (!upstream.url.empty()) RETURN_IF_ERROR(SetUpstream(upstreams, upstream.name, upstream.url));
  }
  for (const std::string& flag : sources.upstream_flags) {
    RETURN_IF_ERROR(Within("--upstream", SetUpstream(upstreams, flag)));
  }
  return upstreams;
}

}  // namespace secateur::agent
