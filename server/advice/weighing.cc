#include "server/advice/weighing.h"

#include <algorithm>
#include <cmath>

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include "common/base/numbers.h"
#include "common/base/text.h"
#include "common/rules/catalog.h"
#include "common/rules/protected_tools.h"

namespace secateur::tools {
namespace {

using rules::Action;

// Carrying must cost this many times the loads before a tool is deferred, and less than them before
// it comes back. The gap keeps a tool near the line from changing sides at every look.
constexpr double kDeferAbove = 1.25;
// Fewer loads than this may be bad luck.
constexpr int64_t kLoadsToBringBack = 10;

// Clients choose their tools' names, and a list would read some characters as a glob or a comma.
bool IsPlainName(std::string_view name) {
  return !name.empty() && !name.starts_with('-') && std::ranges::all_of(name, [](unsigned char c) {
    return c >= 0x80 || absl::ascii_isalnum(c) ||
           std::string_view("_-.:/").find(static_cast<char>(c)) != std::string_view::npos;
  });
}

std::string Named(const std::set<std::string>& lists) {
  return (lists.size() == 1 ? "list " : "lists ") + Join(std::vector(lists.begin(), lists.end()));
}

std::string Describe(const Balance& balance, int64_t days) {
  const double monthly = 30 / static_cast<double>(days) / 1e6;
  return fmt::format("a month of carrying it costs ${:.2f}, and of loading it ${:.2f}",
                     balance.carrying_micros * monthly, balance.load_micros * monthly);
}

// Why no new entry should name the tool, whether it is called or not.
std::optional<Weighing> Exemption(const std::string& name, const Coverage& tool) {
  if (catalog::IsCore(name) || rules::LoadsTools(tool.id) || rules::IsLoadTools(tool.id)) {
    return Weighing{v1::TOOL_VERDICT_CORE, "a core tool"};
  }
  if (!IsPlainName(name))
    return Weighing{v1::TOOL_VERDICT_KEPT, "its name has characters that a list cannot hold"};
  if (tool.is_open) return std::nullopt;
  if (!tool.scheduled_by.empty()) {
    return Weighing{v1::TOOL_VERDICT_SCHEDULED, "in a rollout of " + Named(tool.scheduled_by)};
  }
  if (!tool.deferred_by.empty()) return std::nullopt;
  if (!tool.kept_by.empty())
    return Weighing{v1::TOOL_VERDICT_KEPT, "kept by " + Named(tool.kept_by)};
  return Weighing{v1::TOOL_VERDICT_REMOVED, "removed by " + Named(tool.removed_by)};
}

Weighing Refused(std::string_view what, int64_t rollout) {
  return {v1::TOOL_VERDICT_ROLLED_BACK,
          fmt::format("a gate rolled back its {} in rollout {}", what, rollout)};
}

std::optional<Weighing> WeighReturn(const Coverage& tool, const Circumstances& known) {
  const Balance balance = BalanceOf(tool, tool.deferred);
  if (tool.deferred.loads < kLoadsToBringBack || balance.load_micros <= balance.carrying_micros) {
    return std::nullopt;
  }
  return Weighing{v1::TOOL_VERDICT_BRING_BACK,
                  fmt::format("loaded {}; {}", Counted(tool.deferred.loads, "time"),
                              Describe(balance, known.days))};
}

Weighing WeighDeferral(const Coverage& tool, const Circumstances& known) {
  if (tool.tokens > 0 && tool.tokens <= 2 * tool.catalogue_tokens) {
    return {v1::TOOL_VERDICT_SMALL, "too small for deferring to save anything"};
  }
  const Balance balance = BalanceOf(tool, tool.open);
  if (tool.open.calls > 0 && balance.carrying_micros == 0) {
    return {v1::TOOL_VERDICT_USED,
            DescribeUse(tool) + ", and its model has no price to compare the costs"};
  }
  const std::string reason =
      DescribeUse(tool) + (tool.open.calls > 0 ? "; " + Describe(balance, known.days) : "");
  if (balance.carrying_micros < kDeferAbove * balance.load_micros) {
    return {v1::TOOL_VERDICT_USED, reason};
  }
  if (const auto rollout = known.refusals.Of(Action::kDefer, tool)) {
    return Refused("deferral", *rollout);
  }
  const double net = balance.carrying_micros - balance.load_micros;
  const double metered =
      Ratio(tool.open.cost_micros, tool.open.cost_micros + tool.open.equivalent_micros);
  return {v1::TOOL_VERDICT_DEFER, reason, std::llround(net * metered),
          std::llround(net * (1 - metered))};
}

}  // namespace

double Ratio(int64_t part, int64_t whole) {
  if (whole <= 0) return 0;
  return std::clamp(static_cast<double>(part) / static_cast<double>(whole), 0.0, 1.0);
}

Balance BalanceOf(const Coverage& tool, const ToolUse& use) {
  const int64_t deferred = use.deferred_conversations;
  const double was_spared = static_cast<double>(use.avoided_micros) *
                            Ratio(deferred, deferred + use.removed_conversations);
  const double would_be_spared =
      static_cast<double>(use.cost_micros + use.equivalent_micros) *
      Ratio(use.loader_conversations - deferred, use.conversations - deferred);
  return {(was_spared + would_be_spared) * (1 - Ratio(tool.catalogue_tokens, tool.tokens)),
          static_cast<double>(use.load_micros)};
}

Refusals::Refusals(const std::vector<v1::Rollout>& rolled_back,
                   const std::set<std::string>& called) {
  // HostJudges points into itself, so it must not be copied.
  refused_.reserve(rolled_back.size());
  for (const v1::Rollout& rollout : rolled_back) {
    Refused& refused = refused_.emplace_back(
        Refused{&rollout, HostJudges({&rollout.before()}), HostJudges({&rollout.after()})});
    const std::string client = rollout.after().clients().empty() ? "" : rollout.after().clients(0);
    refused.by_calls = std::ranges::any_of(called, [&](const std::string& name) {
      return Brings(refused, Action::kRemove, client, rules::ToolId::GuessFromFullName(name));
    });
  }
}

bool Refusals::Brings(Refused& refused, Action action, const std::string& client,
                      const rules::ToolId& tool) {
  const auto action_in = [&](HostJudges& judges) {
    return judges.For(judges.GroupOf(nullptr), client, {}).Of(tool).action;
  };
  return action_in(refused.after) == action && action_in(refused.before) < action;
}

std::optional<int64_t> Refusals::Of(Action action, const Coverage& tool) {
  for (Refused& refused : refused_) {
    for (const std::string& client : tool.clients) {
      if (!refused.by_calls && Brings(refused, action, client, tool.id))
        return refused.rollout->id();
    }
  }
  return std::nullopt;
}

std::optional<int64_t> Refusals::Of(std::string_view field, const std::set<std::string>& clients,
                                    std::string_view entry) const {
  for (const Refused& refused : refused_) {
    const v1::Rollout& rollout = *refused.rollout;
    const auto added = rules::AddedTo(rules::FieldNamed(field), rollout.before(), rollout.after());
    const bool has_it = entry.empty() ? !added.empty() : std::ranges::count(added, entry) > 0;
    const bool applied = std::ranges::any_of(clients, [&](const std::string& client) {
      return rules::Applies(rollout.after(), {.client = client});
    });
    if (has_it && applied && !refused.by_calls) return rollout.id();
  }
  return std::nullopt;
}

Weighing Weigh(const std::string& name, const Coverage& tool, const Circumstances& known) {
  if (auto exemption = Exemption(name, tool)) return *exemption;
  if (auto back = WeighReturn(tool, known)) return *back;

  const int64_t needed = known.question.min_conversations;
  const bool deferrable = !rules::IsNeverDeferred(tool.id);
  const bool has_loader = deferrable && tool.all.loader_conversations > 0 &&
                          2 * tool.all.loader_conversations >= tool.all.conversations;
  const auto implied = known.implied.find(std::string(catalog::BareName(name)));
  const bool removable =
      !has_loader && !known.question.for_autopilot && implied == known.implied.end();
  if (removable && !known.called.contains(name) && tool.all.conversations >= needed) {
    if (const auto rollout = known.refusals.Of(Action::kRemove, tool)) {
      return Refused("removal", *rollout);
    }
    return {v1::TOOL_VERDICT_REMOVE, DescribeUse(tool),
            tool.open.cost_micros + tool.deferred.cost_micros,
            tool.open.equivalent_micros + tool.deferred.equivalent_micros};
  }
  if (!tool.is_open) return {v1::TOOL_VERDICT_DEFERRED, "deferred by " + Named(tool.deferred_by)};
  if (deferrable && tool.open.loader_conversations >= needed) return WeighDeferral(tool, known);

  if (implied != known.implied.end()) {
    return {v1::TOOL_VERDICT_IMPLIED, "goes with " + implied->second};
  }
  if (tool.all.calls > 0) {
    const bool lacks_loader = deferrable && tool.all.loader_conversations == 0;
    return {.verdict = v1::TOOL_VERDICT_USED,
            .reason = DescribeUse(tool) +
                      (lacks_loader ? ", and its client cannot load deferred tools" : ""),
            .removable_elsewhere = removable};
  }
  if (known.called.contains(name)) return {v1::TOOL_VERDICT_USED, "called from another client"};
  if (tool.all.removed_conversations > tool.all.conversations) {
    return {v1::TOOL_VERDICT_REMOVED,
            fmt::format("removed from {}, so nobody could have called it",
                        Counted(tool.all.removed_conversations, "conversation"))};
  }
  return {v1::TOOL_VERDICT_THIN,
          fmt::format("{}; {} conversations are needed to tell", DescribeUse(tool), needed)};
}

std::string DescribeOffers(const UseByGroup& by_group) {
  int64_t conversations = 0;
  int64_t hosts = 0;
  for (const auto& [group, use] : by_group) {
    conversations += use.conversations;
    hosts += use.hosts.size();
  }
  return fmt::format("offered in {} on {}", Counted(conversations, "conversation"),
                     Counted(hosts, "host"));
}

std::string DescribeCalls(const UseByGroup& by_group) {
  int64_t calls = 0;
  int64_t hosts = 0;
  for (const auto& [group, use] : by_group) {
    calls += use.calls;
    hosts += use.calling_hosts.size();
  }
  return fmt::format("called {} on {}", Counted(calls, "time"), Counted(hosts, "host"));
}

std::string DescribeUse(const Coverage& tool) {
  if (tool.all.calls > 0) return DescribeCalls(tool.by_group);
  if (tool.all.conversations == 0 && tool.all.removed_conversations > 0) {
    return "removed from every conversation that had it";
  }
  return DescribeOffers(tool.by_group) + ", never called";
}

}  // namespace secateur::tools
