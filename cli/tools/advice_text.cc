#include "cli/tools/advice_text.h"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "cli/output/figures.h"
#include "cli/output/table.h"
#include "common/base/text.h"

namespace secateur::cli {
namespace {

using Items = std::vector<const v1::ToolAdvice*>;

constexpr size_t kHeldBackShown = 10;
// A tool that stays is explained if it has at least this many tokens.
constexpr int64_t kLargeTokens = 200;
constexpr const char* kNoEvidence =
    "No host has reported any tools yet. Send some conversations through an agent, such as with "
    "`secateur run -- claude`.\n";

std::string Basis(const v1::ListToolsResponse& answer) {
  return fmt::format("From {} on {}. Dollars are for 30 days at that rate.\n",
                     Counted(answer.days(), "day"), Counted(answer.hosts(), "host"));
}

std::string Monthly(int64_t micros, int64_t equivalent) {
  if (equivalent == 0) return Dollars(micros);
  return fmt::format("{} (and {} at list price on flat fees)", Dollars(micros),
                     Dollars(equivalent));
}

// Those with the verdict, dearest first; a whole server stands in for its tools.
Items WithVerdict(const v1::ListToolsResponse& answer, v1::ToolVerdict verdict) {
  Items items;
  std::set<std::string> whole;
  for (const v1::ToolAdvice& server : answer.servers()) {
    if (server.verdict_code() != verdict) continue;
    items.push_back(&server);
    whole.insert(server.name());
  }
  for (const v1::ToolAdvice& tool : answer.tools()) {
    if (tool.verdict_code() == verdict && !whole.contains(tool.server())) items.push_back(&tool);
  }
  std::ranges::stable_sort(items, std::greater(), [](const v1::ToolAdvice* item) {
    return item->monthly_micros() + item->equivalent_monthly_micros();
  });
  return items;
}

std::string Title(const v1::ToolAdvice& item) {
  if (item.tool_count() == 0) return item.name();
  return fmt::format("{} ({})", item.name(), Counted(item.tool_count(), "tool"));
}

// `saving` shows what the advice would save, in place of what the tool costs.
std::string Ranking(const Items& items, bool saving = false) {
  Table table({{"TOOL"},
               {"TOKENS", Table::kNumber},
               {saving ? "SAVES" : "A MONTH", Table::kNumber},
               {"EVIDENCE"}});
  for (const v1::ToolAdvice* item : items) {
    table.AddRow({Title(*item), Thousands(item->tokens()),
                  saving ? Monthly(item->saving_micros(), item->equivalent_saving_micros())
                         : Monthly(item->monthly_micros(), item->equivalent_monthly_micros()),
                  item->evidence()});
  }
  return table.Text("  ");
}

// Nothing if there are no items.
std::string FirstFew(std::string_view heading, Items items) {
  if (items.empty()) return "";
  const size_t all = items.size();
  items.resize(std::min(all, kHeldBackShown));
  return fmt::format("\n{}:\n\n{}{}", heading, Ranking(items),
                     all > items.size() ? fmt::format("  and {} more\n", all - items.size()) : "");
}

// ", 3.1% of the bill"; nothing if there is no bill.
std::string Share(int64_t micros, int64_t bill) {
  if (bill <= 0 || micros <= 0) return "";
  return fmt::format(", {:.1f}% of the bill",
                     100 * static_cast<double>(micros) / static_cast<double>(bill));
}

std::string Changes(const v1::ListToolsResponse& answer) {
  std::string text;
  if (!answer.remove().empty() || !answer.defer().empty()) {
    text += fmt::format("\nThis would save about {} a month{}.\n",
                        Monthly(answer.monthly_micros(), answer.equivalent_monthly_micros()),
                        Share(answer.monthly_micros(), answer.bill_micros()));
  }
  for (const auto& [verdict, heading] :
       {std::pair(v1::TOOL_VERDICT_DEFER, "Defer, so that the model loads them when it needs them"),
        std::pair(v1::TOOL_VERDICT_REMOVE, "Remove, since nothing calls them or could load them"),
        std::pair(v1::TOOL_VERDICT_BRING_BACK, "Stop deferring")}) {
    const Items items = WithVerdict(answer, verdict);
    if (items.empty()) continue;
    text +=
        fmt::format("\n{}:\n\n{}", heading, Ranking(items, verdict != v1::TOOL_VERDICT_BRING_BACK));
  }
  for (const v1::Proposal& proposal : answer.proposals()) {
    text += "\n";
    if (!proposal.client().empty()) text += fmt::format("For {}:\n", Printable(proposal.client()));
    for (const std::string& reason : proposal.reasons()) text += "  " + Printable(reason) + ".\n";
    const int64_t further = proposal.schemas_monthly_micros() + proposal.cache_monthly_micros();
    if (further > 0) {
      text += fmt::format("  That is projected to save {} a month{}.\n", ProjectedDollars(further),
                          Share(further, answer.bill_micros()));
    }
    text += "  " + Printable(proposal.command()) + "\n";
  }
  return text;
}

std::string VerdictInWords(const v1::ToolAdvice& tool) {
  if (tool.verdict_code() == v1::TOOL_VERDICT_THIN) return "too few conversations";
  if (tool.verdict_code() == v1::TOOL_VERDICT_SHARED_CACHE) return "stays, for a shared cache";
  return tool.verdict();
}

Items LargeToolsThatStay(const v1::ListToolsResponse& answer) {
  const std::set staying = {v1::TOOL_VERDICT_USED,        v1::TOOL_VERDICT_CORE,
                            v1::TOOL_VERDICT_KEPT,        v1::TOOL_VERDICT_IMPLIED,
                            v1::TOOL_VERDICT_ROLLED_BACK, v1::TOOL_VERDICT_SHARED_CACHE};
  Items items;
  for (const v1::ToolAdvice& tool : answer.tools()) {
    if (tool.tokens() >= kLargeTokens && staying.contains(tool.verdict_code()))
      items.push_back(&tool);
  }
  return items;
}

}  // namespace

std::string DescribeTools(const v1::ListToolsResponse& answer) {
  if (answer.tools().empty()) return kNoEvidence;
  Table table({{"TOOL"},
               {"TOKENS", Table::kNumber},
               {"A MONTH", Table::kNumber},
               {"CONVERSATIONS", Table::kNumber},
               {"HOSTS", Table::kNumber},
               {"CALLS", Table::kNumber},
               {"DEFERRED", Table::kNumber},
               {"LOADS", Table::kNumber},
               {"CALLED UNSEEN", Table::kNumber},
               {"VERDICT"}});
  for (const v1::ToolAdvice& tool : answer.tools()) {
    table.AddRow({tool.name(), Thousands(tool.tokens()),
                  Monthly(tool.monthly_micros(), tool.equivalent_monthly_micros()),
                  Thousands(tool.conversations()), Thousands(tool.hosts()), Thousands(tool.calls()),
                  Thousands(tool.deferred_conversations()), Thousands(tool.loads()),
                  Thousands(tool.unloaded_calls()), VerdictInWords(tool)});
  }
  return table.Text() + "\n" + Basis(answer) +
         "DEFERRED counts the conversations in which the model got only the tool's name, and LOADS "
         "the\n"
         "times that it then asked for the definition. CALLED UNSEEN counts calls made without "
         "that.\n"
         "`secateur tools recommend` says what to change.\n";
}

std::string DescribeRecommendation(const v1::ListToolsResponse& answer) {
  if (answer.tools().empty() && answer.proposals().empty()) return kNoEvidence;
  std::string text = Basis(answer);
  text +=
      answer.proposals().empty()
          ? "\nNothing is safe to remove or worth deferring on all these hosts, on this evidence.\n"
          : Changes(answer);
  for (const std::string& note : answer.notes()) text += "\n" + Printable(note) + "\n";
  for (const v1::ToolAdvice* item : WithVerdict(answer, v1::TOOL_VERDICT_REMOVE_ELSEWHERE)) {
    text += fmt::format("\n{} is {}.\nRemoving it where {} would save about {} a month:\n\n  {}\n",
                        Printable(Title(*item)), Printable(item->evidence()),
                        Printable(item->spare_selector()), Dollars(item->spare_monthly_micros()),
                        Printable(item->command()));
  }
  return text + FirstFew("Already in a rollout", WithVerdict(answer, v1::TOOL_VERDICT_SCHEDULED)) +
         FirstFew("These large tools stay", LargeToolsThatStay(answer)) +
         FirstFew("Held back until there is more evidence",
                  WithVerdict(answer, v1::TOOL_VERDICT_THIN));
}

}  // namespace secateur::cli
