#include <algorithm>

#include "common/base/text.h"
#include "common/ledger/counts.h"
#include "common/protos/schema.h"
#include "common/rules/fields.h"
#include "common/rules/list_patch.h"
#include "common/rules/running_lists.h"
#include "secateur/v1/admin_hosts.pb.h"
#include "secateur/v1/config.pb.h"
#include "secateur/v1/link.pb.h"
#include "server/admin/handlers.h"
#include "server/admin/host_finder.h"
#include "server/admin/label_handlers.h"
#include "server/admin/tool_on_host.h"
#include "server/fleet/view.h"
#include "server/store/access.h"

namespace secateur::server {
namespace {

v1::HostState StateOf(const Host& host, const Call& call) {
  if (host.revoked) return v1::HOST_STATE_REVOKED;
  if (host.IsConnected(call.now)) return v1::HOST_STATE_CONNECTED;
  return host.IsPresent(call.now, call.fleet.forget_hosts_after) ? v1::HOST_STATE_AWAY
                                                                 : v1::HOST_STATE_GONE;
}

std::string ErrorOf(const Host& host, const v1::Heartbeat& heartbeat) {
  std::vector<std::string> errors;
  if (!heartbeat.refused_config().empty()) {
    errors.push_back("it refused config " + heartbeat.refused_config() + ": " +
                     heartbeat.refusal());
  }
  if (!heartbeat.ignored().empty()) {
    std::vector<std::string> parts;
    for (const std::string& part : heartbeat.ignored())
      parts.push_back(rules::NameIgnoredPart(part));
    errors.push_back("it is too old for " + Join(parts));
  }
  if (!heartbeat.trouble().empty()) errors.push_back(heartbeat.trouble());
  if (!host.complaint.empty()) errors.push_back(host.complaint);
  return Join(errors, "; ");
}

// Without its labels, which cost more than all the rest.
absl::StatusOr<v1::Host> Describe(const Host& host, FleetView& view, const Call& call) {
  v1::Hello hello;
  RETURN_IF_ERROR(rpc::Parse(host.hello, hello));
  v1::Host described;
  described.set_name(host.name);
  described.set_id(host.id);
  described.set_state(StateOf(host, call));
  described.set_agent_version(hello.agent_version());
  *described.mutable_enroll_time() = rpc::ToTimestamp(host.enroll_time);
  *described.mutable_last_seen_time() = rpc::ToTimestamp(host.last_seen);
  described.set_wanted_config(view.ConfigFor(host)->version());
  described.set_running_config(hello.heartbeat().running_config());
  described.set_backlog(hello.heartbeat().backlog());
  described.set_bound_conversations(hello.heartbeat().bound_conversations());
  described.set_error(ErrorOf(host, hello.heartbeat()));
  if (hello.heartbeat().has_overrides()) {
    *described.mutable_overrides() = hello.heartbeat().overrides();
  }
  described.set_cloned_from(host.cloned_from);
  described.set_token(host.token_id);
  return described;
}

v1::Host WithLabels(v1::Host described, const Host& host) {
  for (const auto& [key, value] : host.labels) {
    if (key != kNameLabel) (*described.mutable_labels())[key] = value;
  }
  return described;
}

bool IsConnected(const v1::Host& host) { return host.state() == v1::HOST_STATE_CONNECTED; }
bool IsAway(const v1::Host& host) { return host.state() == v1::HOST_STATE_AWAY; }
bool HasError(const v1::Host& host) { return !host.error().empty(); }
bool IsDrifted(const v1::Host& host) {
  return IsConnected(host) && host.running_config() != host.wanted_config();
}

using HostFilter = bool (*)(const v1::Host&);

absl::StatusOr<HostFilter> FilterNamed(const std::string& name) {
  if (name.empty()) return +[](const v1::Host&) { return true; };
  if (name == "connected") return &IsConnected;
  if (name == "away") return &IsAway;
  if (name == "drifted") return &IsDrifted;
  if (name == "errors") return &HasError;
  if (name == "overrides") return +[](const v1::Host& host) { return host.has_overrides(); };
  return Invalid("only: `{}` is none of connected, away, drifted, errors and overrides",
                 Printable(name));
}

void Count(const v1::Host& host, v1::SummarizeHostsResponse& sum) {
  if (!IsConnected(host) && !IsAway(host)) return;
  sum.set_with_errors(sum.with_errors() + (HasError(host) ? 1 : 0));
  sum.set_backlog(ledger::SaturatingAdd(sum.backlog(), host.backlog()));
  if (IsAway(host)) return sum.set_away(sum.away() + 1);
  sum.set_connected(sum.connected() + 1);
  sum.set_drifted(sum.drifted() + (IsDrifted(host) ? 1 : 0));
  sum.set_bound_conversations(
      ledger::SaturatingAdd(sum.bound_conversations(), host.bound_conversations()));
}

absl::StatusOr<v1::ListHostsResponse> ListHosts(Call& call, const v1::ListHostsRequest& request) {
  ASSIGN_OR_RETURN(const Selector selector, Selector::Parse(request.hosts()));
  ASSIGN_OR_RETURN(FleetView view, FleetView::Load(call.db));
  ASSIGN_OR_RETURN(std::vector<Host> hosts, request.all()
                                                ? HostsSeenSince(call.db, absl::UnixEpoch())
                                                : call.PresentHosts());
  ASSIGN_OR_RETURN(const HostFilter passes, FilterNamed(request.only()));
  const std::string part = Lowercase(request.name_contains());
  const int page_size = PageSize(request.page_size());
  v1::ListHostsResponse response;
  v1::SummarizeHostsResponse& summary = *response.mutable_summary();
  std::vector<const Host*> earlier;
  for (const Host& host : hosts) {
    if (!selector.Matches(host.labels) || Lowercase(host.name).find(part) == std::string::npos) {
      continue;
    }
    ASSIGN_OR_RETURN(v1::Host described, Describe(host, view, call));
    Count(described, summary);
    if (!passes(described)) continue;
    response.set_total_size(response.total_size() + 1);
    if (host.name < request.page_token()) {
      earlier.push_back(&host);
    } else if (response.hosts_size() < page_size) {
      *response.add_hosts() = WithLabels(std::move(described), host);
    } else if (response.next_page_token().empty()) {
      response.set_next_page_token(host.name);
    }
  }
  if (!earlier.empty()) {
    const bool is_first = std::ssize(earlier) <= page_size;
    response.set_previous_page_token(is_first ? "" : (*(earlier.end() - page_size))->name);
  }
  return response;
}

absl::StatusOr<v1::SummarizeHostsResponse> SummarizeHosts(
    Call& call, const v1::SummarizeHostsRequest& request) {
  v1::ListHostsRequest listing;
  listing.set_hosts(request.hosts());
  listing.set_page_size(1);
  ASSIGN_OR_RETURN(const v1::ListHostsResponse listed, ListHosts(call, listing));
  return listed.summary();
}

absl::Status AddWhatItRuns(const Host& host, FleetView& view, v1::GetHostResponse& response) {
  v1::Hello hello;
  RETURN_IF_ERROR(rpc::Parse(host.hello, hello));
  if (hello.heartbeat().has_running()) {
    *response.mutable_running() = hello.heartbeat().running();
  } else if (response.host().running_config() == response.host().wanted_config()) {
    *response.mutable_running() = rules::RunningListsOf(view.ConfigFor(host)->policy());
  }
  const v1::HostOverrides& overrides = response.host().overrides();
  if (response.has_running()) {
    response.mutable_running()->set_halt(std::max(response.running().halt(), overrides.halt()));
  }
  if (overrides.has_own_list()) {
    v1::ToolList empty;
    empty.set_name("local");
    v1::ToolList own = overrides.own_list();
    own.set_name(empty.name());
    for (std::string& line : rules::DifferenceLines(empty, own))
      response.add_own_list_lines(std::move(line));
  }
  return absl::OkStatus();
}

absl::StatusOr<v1::GetHostResponse> GetHost(Call& call, const v1::GetHostRequest& request) {
  ASSIGN_OR_RETURN(const Host host, HostFinder(call).Find(request.host()));
  ASSIGN_OR_RETURN(FleetView view, FleetView::Load(call.db));
  ASSIGN_OR_RETURN(const LabelSources sources, GetLabelSources(call.db, host));
  v1::GetHostResponse response;
  ASSIGN_OR_RETURN(v1::Host described, Describe(host, view, call));
  *response.mutable_host() = WithLabels(std::move(described), host);
  for (const auto& [key, value] : response.host().labels()) {
    (*response.mutable_label_sources())[key] = sources.assigned.contains(key) ? "operator"
                                               : sources.token.contains(key)  ? "token"
                                                                              : "host";
  }
  for (v1::ListVerdict& verdict : view.Explain(host)) {
    if (verdict.applies() && response.host().overrides().halt() != v1::HALT_UNSPECIFIED) {
      verdict.set_observed(true);
      verdict.set_reason(verdict.reason() + "; the host has halted itself");
    }
    *response.add_lists() = std::move(verdict);
  }
  RETURN_IF_ERROR(AddWhatItRuns(host, view, response));
  if (!request.tool().empty()) {
    ASSIGN_OR_RETURN(const auto lines, ExplainToolOnHost(call.db, response, request.tool()));
    response.mutable_tool_lines()->Assign(lines.begin(), lines.end());
  }
  return response;
}

absl::StatusOr<v1::RevokeHostResponse> RevokeHost(Call& call,
                                                  const v1::RevokeHostRequest& request) {
  ASSIGN_OR_RETURN(const Host host, HostFinder(call).Find(request.host()));
  v1::RevokeHostResponse response;
  response.set_name(host.name);
  if (!host.revoked) {
    RETURN_IF_ERROR(MarkRevoked(call.db, host));
    RETURN_IF_ERROR(call.Audit("host.revoke", host.name, ""));
  }
  // Under a new key and name the host would look like any other holder of its token.
  ASSIGN_OR_RETURN(std::optional<v1::Token> token, FindToken(call.db, host.token_id));
  if (token && IsLive(*token, call.now) && !request.keep_token()) {
    *token->mutable_revoke_time() = rpc::ToTimestamp(call.now);
    RETURN_IF_ERROR(UpdateToken(call.db, *token));
    RETURN_IF_ERROR(call.Audit("token.revoke", token->id(), "host " + host.name + " holds it"));
    response.set_revoked_token(token->id());
  }
  ASSIGN_OR_RETURN(const std::vector<std::string> clones, ClonesOf(call.db, host));
  response.mutable_clones()->Add(clones.begin(), clones.end());
  return response;
}

}  // namespace

void AddHostHandlers(Api& api) {
  api.Reads(v1::ROLE_VIEWER, ListHosts);
  api.Reads(v1::ROLE_VIEWER, SummarizeHosts);
  api.Reads(v1::ROLE_VIEWER, GetHost);
  AddLabelHandlers(api);
  api.Writes(v1::ROLE_ADMIN, RevokeHost);
}

}  // namespace secateur::server
