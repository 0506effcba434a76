#include "agent/runtime/own_state.h"

#include <algorithm>

#include "common/base/status.h"
#include "common/base/text.h"
#include "common/ledger/times.h"
#include "common/protos/protojson.h"
#include "common/rules/fields.h"
#include "common/rules/judge.h"
#include "common/rules/lists.h"

namespace secateur::agent {
namespace {

// With the keeps, well within what the server takes as a heartbeat.
constexpr size_t kMostOwnListBytes = 8 << 10;

v1::ToolList CutShort(v1::ToolList list) {
  while (list.ByteSizeLong() > kMostOwnListBytes) {
    const rules::ListField& longest = *std::ranges::max_element(
        rules::ListFields(), {}, [&](const auto& field) { return Join(field.Of(list)).size(); });
    std::vector<std::string> entries = longest.Of(list);
    entries.resize(entries.size() / 2);
    longest.Set(list, entries);
  }
  return list;
}

absl::Status Keep(const http::Request& request, Configuration& configuration) {
  absl::Duration span = absl::InfiniteDuration();
  if (!request.Query("undo").empty()) {
    span = absl::ZeroDuration();
  } else if (!request.Query("for").empty()) {
    ASSIGN_OR_RETURN(span, ledger::ParseSpan(request.Query("for")));
  }
  return configuration.SetKeep(std::string(request.Query("tool")), span);
}

}  // namespace

v1::HostOverrides OverridesOf(const Sources& sources) {
  v1::HostOverrides overrides;
  overrides.mutable_keeps()->Add(sources.keeps.begin(), sources.keeps.end());
  if (!rules::IsEmpty(sources.file.list))
    *overrides.mutable_own_list() = CutShort(sources.file.list);
  overrides.set_halt(
      std::max(sources.local_halt, sources.file.observe ? v1::HALT_OBSERVE : v1::HALT_UNSPECIFIED));
  return overrides;
}

std::string BaseUrlTrouble(const Census& census) {
  const std::set<std::string_view> clients = census.OnNeedlessBaseUrl();
  if (clients.empty()) return "";
  return fmt::format(
      "{} comes by a base URL, which changes the client; run `secateur connect` on the host",
      Join(std::vector<std::string>(clients.begin(), clients.end()), " and "));
}

void DescribeDeferral(const v1::Policy& policy, v1::AgentState& state) {
  for (const std::string& client : rules::ClientNames()) {
    const auto defers = [&](const v1::ListSet& lists) {
      return std::ranges::any_of(lists.lists(), [&](const v1::ToolList& list) {
        return !list.defer().empty() && rules::Applies(list, {.client = client});
      });
    };
    if (defers(policy.current()) || std::ranges::any_of(policy.earlier(), defers)) {
      state.add_deferred_clients(client);
    }
  }
}

void AddOwnStateRoutes(http::Routes& routes, Configuration& configuration,
                       const std::function<v1::AgentState()>& state) {
  routes.Add("POST", "/v1/keep", [&configuration, state](const http::Request& request) {
    const absl::Status kept = Keep(request, configuration);
    if (kept.ok()) return http::JsonResponse(200, ToJson(state()));
    const bool is_callers = absl::IsInvalidArgument(kept) || absl::IsNotFound(kept);
    return http::TextResponse(is_callers ? 400 : 500, std::string(Message(kept)));
  });
  routes.Add("POST", "/v1/reload", [&configuration, state](const http::Request&) {
    // The caller has finished writing, and counts on the change being in force on our answer.
    configuration.Poll(/*settling=*/absl::ZeroDuration());
    return http::JsonResponse(200, ToJson(state()));
  });
}

}  // namespace secateur::agent
