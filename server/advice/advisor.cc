#include "server/advice/advisor.h"

#include <algorithm>
#include <optional>
#include <tuple>

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include "common/base/numbers.h"
#include "common/base/shell.h"
#include "common/base/text.h"
#include "common/rules/catalog.h"
#include "common/rules/lists.h"
#include "server/advice/coverage.h"

namespace secateur::tools {
namespace {

constexpr int64_t kSecondsPerDay = 86400;
constexpr const char* kRemove = "remove";

// Clients choose their tools' names, and a list would read some characters as a glob or a comma.
bool IsPlainName(std::string_view name) {
  return !name.empty() && !name.starts_with('-') && std::ranges::all_of(name, [](char c) {
    return absl::ascii_isalnum(c) || std::string_view("_-.:/").find(c) != std::string_view::npos;
  });
}

std::string Offered(int64_t conversations, int64_t hosts) {
  return fmt::format("offered in {} on {}", Counted(conversations, "conversation"),
                     Counted(hosts, "host"));
}

std::string Named(const std::set<std::string>& lists) {
  return (lists.size() == 1 ? "list " : "lists ") + Join(std::vector(lists.begin(), lists.end()));
}

class Advisor {
 public:
  Advisor(Evidence evidence, const Question& question)
      : evidence_(std::move(evidence)),
        question_(question),
        coverages_(ApplyLists(question.lists, evidence_)) {
    const int64_t today = absl::ToUnixSeconds(question.now) / kSecondsPerDay;
    days_ = std::max<int64_t>(today - evidence_.first_day / kSecondsPerDay + 1, 1);
    std::set<std::string> called;
    for (const auto& [name, tool] : evidence_.tools) {
      for (const auto& [host, seen] : tool.by_host) {
        if (seen.calls > 0) called.insert(name);
        reporting_.insert(host);
      }
    }
    implied_ = catalog::Implied(called);
  }

  v1::ListToolsResponse Answer() const {
    v1::ListToolsResponse answer;
    answer.set_days(evidence_.tools.empty() ? 0 : static_cast<int>(days_));
    answer.set_hosts(static_cast<int64_t>(reporting_.size()));
    std::set<std::string> globs;
    for (const auto& [name, tool] : evidence_.tools) {
      v1::ToolAdvice& advice = *answer.add_tools() = AdviseOnTool(name, tool);
      if (!advice.server().empty()) globs.insert(advice.server());
    }
    Rank(*answer.mutable_tools());
    for (const std::string& glob : globs) *answer.add_servers() = AdviseOnServer(glob, answer);
    Rank(*answer.mutable_servers());
    Recommend(answer);
    return answer;
  }

 private:
  int64_t Monthly(int64_t micros) const { return micros * 30 / days_; }

  static void Rank(google::protobuf::RepeatedPtrField<v1::ToolAdvice>& items) {
    const auto key = [](const v1::ToolAdvice* item) {
      return std::tuple(-item->monthly_micros() - item->equivalent_monthly_micros(),
                        -item->tokens(), std::string_view(item->name()));
    };
    std::sort(items.pointer_begin(), items.pointer_end(),
              [&](const auto* a, const auto* b) { return key(a) < key(b); });
  }

  std::string Command(const std::string& list, const std::string& hosts,
                      const std::vector<std::string>& remove) const {
    const auto existing = std::ranges::find(question_.lists, list, &v1::ToolList::name);
    const bool is_new = existing == question_.lists.end();
    // Less than a week of evidence may have missed a weekly job.
    return fmt::format("secateur rollout start {}{}{} --also-remove {} --steps observe:{},{}",
                       ShellWord(list),
                       is_new && !hosts.empty() ? " --hosts " + ShellWord(hosts) : "",
                       !is_new && rules::IsObserved(*existing) ? " --mode enforce" : "",
                       ShellWord(Join(remove, ",")), days_ <= 7 ? "7d" : "24h",
                       reporting_.size() == 1 ? "100%" : "5%:4h,25%:24h,100%");
  }

  v1::ToolAdvice Measure(const std::string& name, const ToolEvidence& tool) const {
    v1::ToolAdvice advice;
    advice.set_name(name);
    advice.mutable_clients()->Assign(tool.clients.begin(), tool.clients.end());
    advice.set_bytes(tool.bytes);
    advice.set_tokens(tool.tokens);
    ToolUse total;
    for (const auto& [host, seen] : tool.by_host) {
      total += seen;
      if (seen.conversations > 0) advice.set_hosts(advice.hosts() + 1);
      if (seen.calls > 0) advice.set_calling_hosts(advice.calling_hosts() + 1);
    }
    advice.set_conversations(total.conversations);
    advice.set_removed_conversations(total.removed_conversations);
    advice.set_calls(total.calls);
    advice.set_monthly_micros(Monthly(total.cost_micros));
    advice.set_equivalent_monthly_micros(Monthly(total.equivalent_micros));
    return advice;
  }

  // The labels that all the calling hosts share.
  Labels SharedLabels(const ToolEvidence& tool) const {
    std::optional<Labels> shared;
    for (const auto& [host, seen] : tool.by_host) {
      if (seen.calls == 0) continue;
      const Labels& labels = evidence_.hosts.at(host);
      if (!shared) shared = labels;
      std::erase_if(*shared, [&](const auto& label) {
        return label.first == "host" || std::ranges::count(labels, label) == 0;
      });
    }
    return shared.value_or(Labels());
  }

  void JudgeUsed(const ToolEvidence& tool, bool removable, v1::ToolAdvice& advice) const {
    const std::string called = fmt::format("called {} on {}", Counted(advice.calls(), "time"),
                                           Counted(advice.calling_hosts(), "host"));
    advice.set_verdict("used");
    advice.set_evidence(called);
    if (!removable) return;
    std::pair<bool, int64_t> best(false, 0);
    for (const auto& label : SharedLabels(tool)) {
      ToolUse others;
      int64_t hosts = 0;
      for (const auto& [host, seen] : tool.by_host) {
        if (std::ranges::count(evidence_.hosts.at(host), label) > 0) continue;
        others += seen;
        hosts += seen.conversations > 0 ? 1 : 0;
      }
      // Callers can share any label by chance, so unless it is `team` several calls must have been
      // due elsewhere at the overall rate.
      const bool telling = others.conversations >= question_.min_conversations &&
                           (label.first == "team" ||
                            advice.calls() * others.conversations >= 3 * advice.conversations());
      const std::pair score(label.first == "team", others.conversations);
      if (!telling || score <= best) continue;
      best = score;
      const std::string spared = fmt::format("{}!={}", label.first, QuotedLabelValue(label.second));
      advice.set_verdict("remove elsewhere");
      advice.set_evidence(fmt::format("{}, all with {}={}; elsewhere {}, never called", called,
                                      label.first, label.second,
                                      Offered(others.conversations, hosts)));
      advice.set_spare_selector(question_.hosts.empty() ? spared : question_.hosts + "," + spared);
      advice.set_spare_monthly_micros(Monthly(others.cost_micros));
      std::string list = fmt::format("{}-not-{}", question_.list, label.second).substr(0, 63);
      std::ranges::replace_if(list, [](char c) { return !absl::ascii_isalnum(c); }, '-');
      advice.set_command(Command(list, advice.spare_selector(), {advice.name()}));
    }
  }

  // Why a tool stays whether it is called or not, as a verdict and its evidence.
  std::optional<std::pair<const char*, std::string>> Exemption(const std::string& name) const {
    if (catalog::IsCore(name)) return {{"core", "a core tool"}};
    if (!IsPlainName(name)) return {{"kept", "a list cannot spell its name"}};
    const Coverage& coverage = coverages_.at(name);
    if (!coverage.kept_by.empty()) return {{"kept", "kept by " + Named(coverage.kept_by)}};
    if (!coverage.removed_by.empty())
      return {{"removed", "removed by " + Named(coverage.removed_by)}};
    const auto implied = implied_.find(std::string(catalog::BareName(name)));
    if (implied != implied_.end()) return {{"implied", "goes with " + implied->second}};
    return std::nullopt;
  }

  v1::ToolAdvice AdviseOnTool(const std::string& name, const ToolEvidence& tool) const {
    v1::ToolAdvice advice = Measure(name, tool);
    advice.set_server(catalog::ServerGlob(*tool.clients.begin(), name));
    const auto judge = [&](const char* verdict, const std::string& evidence) {
      advice.set_verdict(verdict);
      advice.set_evidence(evidence);
    };
    const std::string silent = Offered(advice.conversations(), advice.hosts()) + ", never called";
    if (const auto exemption = Exemption(name)) {
      judge(exemption->first, exemption->second);
    } else if (advice.calls() > 0) {
      JudgeUsed(tool, true, advice);
    } else if (advice.conversations() >= question_.min_conversations) {
      judge(kRemove, silent);
    } else if (advice.removed_conversations() > advice.conversations()) {
      judge("removed", fmt::format("removed from {}, so its silence says nothing",
                                   Counted(advice.removed_conversations(), "conversation")));
    } else {
      judge("thin", fmt::format("{}; {} conversations are needed to tell", silent,
                                question_.min_conversations));
    }
    return advice;
  }

  // Looks at every tool that the glob would remove, whichever server it belongs to.
  v1::ToolAdvice AdviseOnServer(const std::string& glob,
                                const v1::ListToolsResponse& answer) const {
    ToolEvidence merged;
    std::map<std::string, int64_t> verdicts;
    int64_t count = 0;
    for (const v1::ToolAdvice& each : answer.tools()) {
      if (!each.name().starts_with(std::string_view(glob).substr(0, glob.size() - 1))) continue;
      ++count;
      ++verdicts[each.verdict()];
      const ToolEvidence& tool = evidence_.tools.at(each.name());
      merged.clients.insert(tool.clients.begin(), tool.clients.end());
      merged.bytes += tool.bytes;
      merged.tokens += tool.tokens;
      for (const auto& [host, seen] : tool.by_host) {
        ToolUse& sum = merged.by_host[host];
        const ToolUse before = sum;
        sum += seen;
        sum.conversations = std::max(before.conversations, seen.conversations);
        sum.removed_conversations =
            std::max(before.removed_conversations, seen.removed_conversations);
      }
    }
    v1::ToolAdvice advice = Measure(glob, merged);
    advice.set_tool_count(count);
    const auto only = [&](std::initializer_list<const char*> allowed) {
      int64_t sum = 0;
      for (const char* verdict : allowed) sum += verdicts[verdict];
      return sum == count;
    };
    if (advice.calls() > 0) {
      JudgeUsed(merged, only({kRemove, "remove elsewhere", "used"}), advice);
      return advice;
    }
    advice.set_verdict(only({kRemove})           ? kRemove
                       : only({"removed"})       ? "removed"
                       : only({kRemove, "thin"}) ? "thin"
                                                 : "kept");
    advice.set_evidence(Offered(advice.conversations(), advice.hosts()) + ", never called");
    return advice;
  }

  void Recommend(v1::ListToolsResponse& answer) const {
    std::set<std::string> whole_servers;
    for (const v1::ToolAdvice& server : answer.servers()) {
      if (server.verdict() == kRemove) whole_servers.insert(server.name());
    }
    std::vector<std::string> remove;
    std::set<std::string> named;
    for (const v1::ToolAdvice& tool : answer.tools()) {
      if (tool.verdict() != kRemove) continue;
      answer.set_monthly_micros(answer.monthly_micros() + tool.monthly_micros());
      answer.set_equivalent_monthly_micros(answer.equivalent_monthly_micros() +
                                           tool.equivalent_monthly_micros());
      const std::string& entry =
          whole_servers.contains(tool.server()) ? tool.server() : tool.name();
      if (named.insert(entry).second) remove.push_back(entry);
    }
    answer.mutable_remove()->Assign(remove.begin(), remove.end());
    if (!remove.empty()) answer.set_command(Command(question_.list, question_.hosts, remove));
  }

  Evidence evidence_;
  const Question& question_;
  const std::map<std::string, Coverage> coverages_;
  int64_t days_ = 1;
  std::set<int64_t> reporting_;
  std::map<std::string, std::string> implied_;
};

}  // namespace

v1::ListToolsResponse Advise(Evidence evidence, const Question& question) {
  return Advisor(std::move(evidence), question).Answer();
}

}  // namespace secateur::tools
