#include <algorithm>

#include <absl/time/clock.h>
#include <fmt/format.h>

#include "cli/connect/connection.h"
#include "cli/connect/doctor.h"
#include "cli/connect/launcher.h"
#include "cli/connect/plan.h"
#include "cli/connect/proxy_variables.h"
#include "common/base/numbers.h"
#include "common/base/text.h"

namespace secateur::connect {
namespace {

using enum Finding::Level;
using Findings = std::vector<Finding>;

// One client, as it would start in this shell and folder.
class Examination {
 public:
  Examination(const Client& client, const v1::AgentState& state, const std::string& authorities,
              const Place& place)
      : client_(client), state_(state), authorities_(authorities), place_(place) {}

  absl::Status Run(Findings& found) {
    ASSIGN_OR_RETURN(journal_, Journal::Load(place_, client_));
    ASSIGN_OR_RETURN(const Place undone, journal_.Undone(place_));
    ASSIGN_OR_RETURN(const std::vector<Route> originals, OriginalRoutes(client_, undone, journal_));
    ASSIGN_OR_RETURN(const std::vector<Route> routes, client_.routes(place_));
    ASSIGN_OR_RETURN(const Layers variables, client_.variables(place_));
    const bool installed = !FirstOnPath(client_.command, place_).empty();
    const size_t before = found.size();
    for (const Route& original : originals) {
      const bool is_cloud = original.built_in.empty() && &client_ == &kClaudeCode;
      if (!installed && !is_cloud && !original.set && !Exists(original.file) &&
          journal_.changes.empty()) {
        continue;
      }
      const auto now = std::ranges::find(routes, original.key, &Route::key);
      found.push_back(OfRoute(original, now == routes.end() ? original : *now, variables));
    }
    if (std::any_of(found.begin() + static_cast<ptrdiff_t>(before), found.end(),
                    [](const Finding& finding) { return finding.code == "connected"; })) {
      ASSIGN_OR_RETURN(const Layers users, client_.variables(undone));
      ExamineEarlierProxy(users, found);
      ExamineLoader(found);
    }
    return absl::OkStatus();
  }

 private:
  std::string Reconnect() const {
    return fmt::format("Run `secateur connect {}`.", client_.command);
  }
  bool HasLauncher() const { return IsLauncher(FirstOnPath(client_.command, place_)); }

  // Settings can be outranked by what is not read here, so only a request is proof.
  Finding Connected(const std::string& who) const {
    const bool seen =
        std::ranges::count(state_.clients(), client_.name, &v1::AgentState::Client::name) > 0;
    return {kOk, "connected",
            who + (seen ? " goes through the agent."
                        : " is set up for the agent, which has had no request from it yet.")};
  }

  // A client that goes direct is no problem while another, or `run`, brings traffic.
  Finding OfRoute(const Route& original, const Route& now, const Layers& variables) const {
    const std::string who = Describe(client_, original);
    const Plan plan = PlanRoute(original, state_, false);
    const bool on_base_url = IsAgentUrl(now.url(), state_);
    if (plan.way == Way::kDirect) {
      return {on_base_url ? kProblem : kNote, "direct",
              fmt::format("{} must stay direct: {}.", who, plan.reason),
              on_base_url ? "Take the agent's URL out of " + now.set->origin + "." : ""};
    }
    if (on_base_url && IsUnmoved(original, journal_, state_)) {
      return {kProblem, "base_url",
              fmt::format("{} has the agent's base URL in {}, which changes how it behaves{}.", who,
                          now.set->origin,
                          &client_ == &kClaudeCode ? ": it ignores server-managed settings" : ""),
              now.set->origin == now.file
                  ? Reconnect()
                  : fmt::format("Take it out, then run `secateur connect {}`.", client_.command)};
    }
    if (HasLauncher()) return Connected(who);
    if (on_base_url) return OfBaseUrl(who, plan, now, variables);
    if (const Change* launcher = journal_.Launcher()) {
      return {
          kProblem, "launcher_hidden",
          fmt::format("{} needs its launcher, but {} is not first on PATH.", who, launcher->file),
          "Open a new terminal, or put that folder at the front of PATH."};
    }
    const std::optional<Found> proxy = HttpsProxy(variables);
    if (plan.way == Way::kWebProxy && proxy && IsAgentUrl(proxy->value, state_)) {
      return OfWebProxy(who, plan, proxy->value, variables);
    }
    const std::string set_by = now.set ? ": " + now.set->origin + " points elsewhere" : "";
    return {kNote, "not_connected", fmt::format("{} is not connected{}.", who, set_by),
            fmt::format("Run `secateur connect {0}`, or start it with `secateur run -- {0}`.",
                        client_.command)};
  }

  Finding OfBaseUrl(const std::string& who, const Plan& plan, const Route& now,
                    const Layers& variables) const {
    if (plan.url != now.url()) {
      return {kProblem, "other_gateway",
              fmt::format("{} is meant for {}, but {} overrides that with {}.", who,
                          plan.destination, now.set->origin, now.url()),
              Reconnect()};
    }
    const std::optional<Found> proxy = HttpsProxy(variables);
    if (!BypassVariables(variables, state_).empty() && !IsAgentUrl(proxy->value, state_)) {
      return {kProblem, "web_proxy",
              fmt::format("{} has a proxy from {}, and may look for the agent behind it.", who,
                          proxy->origin),
              "Add 127.0.0.1 to NO_PROXY."};
    }
    return Connected(who);
  }

  Finding OfWebProxy(const std::string& who, const Plan& plan, const std::string& proxy,
                     const Layers& variables) const {
    const auto stale = [&](std::string_view cause) -> Finding {
      return {kProblem, "stale_setup",
              fmt::format("{} has the agent as its proxy, but {}.", who, cause), Reconnect()};
    };
    if (!plan.new_upstream.empty())
      return stale(
          "its provider is not one of the agent's upstreams, so its requests pass unpruned and "
          "unmetered");
    if (IsExempt(plan.destination, variables)) return stale("NO_PROXY exempts its provider");
    const bool names_authorities = proxy.find('@') != std::string::npos;
    if (names_authorities && proxy != WebProxyUrl(state_, std::string(client_.name))) {
      return stale("it does not trust the agent's newest certificate authority");
    }
    std::string roots = variables.Value({"env", client_.roots_variable});
    if (roots.empty() && &client_ == &kCodex) roots = variables.Value({"env", "SSL_CERT_FILE"});
    if (place_.Read(roots).value_or("").find(authorities_) == std::string::npos) {
      return stale(fmt::format("{} lacks the agent's authority", client_.roots_variable));
    }
    return Connected(who);
  }

  void ExamineEarlierProxy(const Layers& users, Findings& found) const {
    const absl::StatusOr<EarlierProxy> earlier = EarlierProxy::Of(users, state_);
    if (HasLauncher() || !state_.has_web_proxy() || !earlier.ok() || !earlier->egress.https_proxy) {
      return;
    }
    const std::string address = earlier->egress.https_proxy->address.ToString();
    if (address == state_.web_proxy().company_proxy()) return;
    found.push_back({kProblem, "company_proxy",
                     fmt::format("{} has the proxy {} here, which the agent does not go through.",
                                 client_.command, address),
                     Reconnect()});
  }

  // A launcher adds the loader at each start, and Claude Code has its own.
  void ExamineLoader(Findings& found) const {
    if (HasLauncher() || &client_ != &kCodex ||
        std::ranges::count(state_.deferred_clients(), client_.name) == 0 ||
        std::ranges::any_of(journal_.changes, [](const Change& change) {
          return std::ranges::count(change.key, kLoaderServer) > 0;
        })) {
      return;
    }
    found.push_back({kProblem, "no_loader",
                     fmt::format("A list defers tools, but {} has no tool with which to load them, "
                                 "so they are all still sent.",
                                 client_.command),
                     Reconnect()});
  }

  const Client& client_;
  const v1::AgentState& state_;
  const std::string& authorities_;
  const Place& place_;
  Journal journal_;
};

// What the agent has seen for itself, also of other users' clients.
void ExamineTraffic(const v1::AgentState& state, Findings& found) {
  for (const v1::WebProxy::Refusal& refusal : state.web_proxy().refusals()) {
    const absl::Time last = absl::FromUnixSeconds(refusal.last_time().seconds());
    found.push_back({absl::Now() - last < absl::Hours(1) ? kProblem : kNote, "certificate_refused",
                     fmt::format("{} has refused the agent's certificate for {}, {}.",
                                 refusal.client().empty() ? "A program" : refusal.client(),
                                 refusal.address(), Counted(refusal.count(), "time")),
                     "Connect it again and restart it. A program that it starts must trust the "
                     "certificates in $SSL_CERT_FILE."});
  }
  if (!state.has_web_proxy() || std::ranges::count(found, "base_url", &Finding::code) > 0) return;
  for (const v1::AgentState::Client& client : state.clients()) {
    if (!client.needless_base_url()) continue;
    found.push_back({kProblem, "base_url",
                     fmt::format("The latest request from {} came by a base URL, which changes how "
                                 "it behaves.",
                                 client.name()),
                     fmt::format("Run `secateur connect {}`, and restart it.", client.name())});
  }
}

}  // namespace

std::vector<Finding> ExamineClients(const v1::AgentState& state, const std::string& authorities,
                                    const Place& place) {
  Findings found;
  for (const Client* client : KnownClients()) {
    const absl::Status read = Examination(*client, state, authorities, place).Run(found);
    if (!read.ok()) found.push_back({kNote, "bad_settings", std::string(Message(read))});
  }
  ExamineTraffic(state, found);
  if (!state.clients().empty()) return found;
  if (std::ranges::count(found, "connected", &Finding::code) > 0) {
    found.push_back({kNote, "no_requests", "No request has come since the agent started.",
                     "Restart a client that was running before it was connected."});
  } else {
    found.push_back({kProblem, "not_connected",
                     "The host's clients are not connected: no request has reached the agent.",
                     "Run `secateur connect CLIENT`, or `secateur run -- COMMAND`."});
  }
  return found;
}

}  // namespace secateur::connect
