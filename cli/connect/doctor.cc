#include "cli/connect/doctor.h"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "common/base/numbers.h"
#include "common/base/text.h"
#include "common/http/message/status.h"
#include "common/rules/catalog.h"
#include "common/rules/fields.h"
#include "common/rules/lists.h"

namespace secateur::connect {
namespace {

using enum Finding::Level;
using Findings = std::vector<Finding>;

void ExamineLink(const v1::AgentState::Link& link, Findings& found) {
  if (link.connected()) {
    found.push_back(
        {kOk, "server", fmt::format("It is connected to the server at {}.", link.server())});
    return;
  }
  const char* lists = link.config_version().empty()
                          ? "It has never had the fleet's lists"
                          : "It keeps using its last lists, but gets no changes";
  found.push_back(
      {kProblem, "server_away",
       fmt::format("The server at {} cannot be reached: {}. {}, and its usage figures wait here.",
                   link.server(), link.error(), lists),
       "Check the server and the network; the agent reconnects by itself."});
}

bool HasTraffic(const v1::ToolList& list, const v1::AgentState& state) {
  return list.clients().empty() || std::ranges::any_of(list.clients(), [&](const auto& name) {
           return std::ranges::count(state.clients(), Lowercase(name),
                                     &v1::AgentState::Client::name) > 0;
         });
}

void ExamineLists(const v1::AgentState& state, Findings& found) {
  const bool any_enforced = std::ranges::any_of(state.lists(), [](const auto& list) {
    return rules::Edits(list) && !rules::IsObserved(list);
  });
  if (std::ranges::none_of(state.lists(), rules::Edits)) {
    found.push_back({kProblem, "empty_list",
                     "The remove list is empty: no list removes, defers, compacts or caches "
                     "anything on this host.",
                     state.has_link()
                         ? "After a few conversations, `secateur tools recommend` suggests a list."
                         : "Run `secateur tools scan --write " + state.config_file() + "`."});
  }
  for (const v1::ToolList& list : state.lists()) {
    if (!rules::Edits(list)) continue;
    if (rules::IsObserved(list)) {
      found.push_back(
          {any_enforced ? kNote : kProblem, "observe",
           fmt::format("List {} is in observe mode: it projects a saving and changes "
                       "no request.",
                       list.name()),
           list.revision() == 0
               ? "Take `mode: observe` out of " + state.config_file() + "."
               : fmt::format("Run `secateur lists set {} --mode enforce`.", list.name())});
    } else if (!state.clients().empty() && !HasTraffic(list, state)) {
      const std::vector<std::string> clients(list.clients().begin(), list.clients().end());
      found.push_back({kNote, "other_clients",
                       fmt::format("List {} is only for {}, from which no request has come.",
                                   list.name(), Join(clients))});
    } else {
      found.push_back(
          {kOk, "list",
           fmt::format(
               "List {} is enforced, with {} to remove{}.", list.name(),
               Counted(list.remove_size(), "name"),
               list.defer().empty() ? "" : fmt::format(" and {} to defer", list.defer_size()))});
    }
  }
}

bool IsKnownTool(const std::string& name) {
  return std::ranges::any_of(catalog::Clients(), [&](const auto& client) {
    return client.second.optional.contains(name);
  });
}

// A name that this host never sees is normal, unless it looks like a slip or no other name is seen.
void ExamineNames(const v1::AgentState& state, Findings& found) {
  std::map<std::string, std::vector<std::string>> unseen;
  for (const v1::AgentState::StaleName& stale : state.stale_names()) {
    if (stale.nearest().empty() || IsKnownTool(stale.name())) {
      unseen[stale.list()].push_back(stale.name());
      continue;
    }
    found.push_back({kProblem, "stale_name",
                     fmt::format("List {} has a stale name: no request has offered {}.",
                                 stale.list(), stale.name()),
                     fmt::format("Did you mean {}?", stale.nearest())});
  }
  int names = 0;
  for (const v1::ToolList& list : state.lists()) names += list.remove_size();
  for (const auto& [list, stale] : unseen) {
    found.push_back({state.stale_names_size() >= names ? kProblem : kNote, "stale_name",
                     fmt::format("List {} has {}: no request has offered {}.", list,
                                 Counted(std::ssize(stale), "stale name"), Join(stale)),
                     "`secateur tools audit --agent` shows what is offered."});
  }
}

}  // namespace

std::string UndoHalt(const v1::AgentState& state) {
  if (state.halted_by() == "file") return "Take `on_error: observe` out of " + state.config_file();
  return state.halted_by() == "local" ? "Run `secateur halt --local --undo`"
                                      : "Run `secateur halt --undo`";
}

std::vector<Finding> ExamineAgent(const v1::AgentState& state) {
  Findings found{{kOk, "agent", fmt::format("The agent is running at {}.", state.proxy_url())}};
  if (!state.config_error().empty()) {
    found.push_back({kProblem, "bad_file",
                     "The last change to its file was refused: " + state.config_error(),
                     "Fix the file; until then its last good version stays in force."});
  }
  if (state.has_link()) ExamineLink(state.link(), found);
  if (state.halt() != v1::HALT_UNSPECIFIED) {
    const bool by_file = state.halted_by() == "file";
    found.push_back({kProblem, by_file ? "observe" : "halted",
                     by_file
                         ? "The host's file puts every list in observe mode: no request changes."
                         : fmt::format("Pruning is halted ({}).", state.halted_by()),
                     UndoHalt(state) + "."});
  }
  ExamineLists(state, found);
  ExamineNames(state, found);

  std::vector<std::string> counts;
  for (const v1::AgentState::Client& client : state.clients()) {
    counts.push_back(Counted(client.requests(), "request") + " from " + client.name());
  }
  if (!counts.empty()) {
    found.push_back({kOk, "requests", fmt::format("Since its start it has had {}.", Join(counts))});
  }
  return found;
}

std::vector<Finding> ExamineDeferral(const v1::Events& events) {
  for (const v1::Event& event : events.events()) {
    if (event.note() != "not deferred: cannot_load") continue;
    return {
        {kNote, "cannot_defer",
         fmt::format("A list defers tools, but a recent conversation with {} at {} got them all: "
                     "that upstream is not known to accept deferred tools.",
                     event.model(), event.endpoint()),
         "`secateur verify MODEL --upstream NAME` tests it, and turns deferral on if it does. "
         "Or set `defer: true` on the upstream in the host's file."}};
  }
  return {};
}

std::vector<Finding> ExamineRequests(const v1::Events& events) {
  const v1::Event* last = nullptr;
  int64_t failed = 0;
  for (const v1::Event& event : events.events()) {
    if (event.phase() != "resp") continue;
    if (http::Succeeded(event.status()) || event.note() == "incomplete") return {};
    last = &event;
    ++failed;
  }
  if (last == nullptr) return {};
  const std::string which = failed == 1 ? "request" : Counted(failed, "request");
  if (last->status() == 0) {
    return {{kProblem, "requests_fail",
             fmt::format("Its last {} failed: {} gave no answer.", which, last->endpoint()),
             "Check that upstream's URL, and `proxy` in the host's file or the agent's own "
             "HTTPS_PROXY; the client's error has the cause."}};
  }
  return {
      {kProblem, "requests_fail",
       fmt::format("Its last {} failed: {} answered {}.", which, last->endpoint(), last->status()),
       "`secateur events` shows each one. To see whether a list is the cause, try `secateur halt "
       "--local`."}};
}

}  // namespace secateur::connect
