#include "cli/tools/advice_text.h"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "cli/output/figures.h"
#include "cli/output/table.h"
#include "common/base/text.h"

namespace secateur::cli {
namespace {

using Items = std::vector<const v1::ToolAdvice*>;

constexpr size_t kHeldBackShown = 10;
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
Items WithVerdict(const v1::ListToolsResponse& answer, std::string_view verdict) {
  Items items;
  std::set<std::string> whole;
  for (const v1::ToolAdvice& server : answer.servers()) {
    if (server.verdict() != verdict) continue;
    items.push_back(&server);
    whole.insert(server.name());
  }
  for (const v1::ToolAdvice& tool : answer.tools()) {
    if (tool.verdict() == verdict && !whole.contains(tool.server())) items.push_back(&tool);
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

std::string Ranking(const Items& items) {
  Table table({{"TOOL"}, {"TOKENS", Table::kNumber}, {"A MONTH", Table::kNumber}, {"EVIDENCE"}});
  for (const v1::ToolAdvice* item : items) {
    table.AddRow({Title(*item), Thousands(item->tokens()),
                  Monthly(item->monthly_micros(), item->equivalent_monthly_micros()),
                  item->evidence()});
  }
  return table.Text("  ");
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
               {"VERDICT"}});
  for (const v1::ToolAdvice& tool : answer.tools()) {
    table.AddRow({tool.name(), Thousands(tool.tokens()),
                  Monthly(tool.monthly_micros(), tool.equivalent_monthly_micros()),
                  Thousands(tool.conversations()), Thousands(tool.hosts()), Thousands(tool.calls()),
                  tool.verdict()});
  }
  return table.Text() + "\n" + Basis(answer) + "`secateur tools recommend` says what could go.\n";
}

std::string DescribeRecommendation(const v1::ListToolsResponse& answer) {
  if (answer.tools().empty()) return kNoEvidence;
  std::string text = Basis(answer) + "\n";
  if (answer.remove().empty()) {
    text += "Nothing is safe to remove from all these hosts on this evidence.\n";
  } else {
    text += fmt::format("Removing these would save about {} a month:\n\n{}\n  {}\n",
                        Monthly(answer.monthly_micros(), answer.equivalent_monthly_micros()),
                        Ranking(WithVerdict(answer, "remove")), answer.command());
  }
  for (const v1::ToolAdvice* item : WithVerdict(answer, "remove elsewhere")) {
    text += fmt::format("\n{} is {}.\nRemoving it where {} would save about {} a month:\n\n  {}\n",
                        Printable(Title(*item)), Printable(item->evidence()),
                        Printable(item->spare_selector()), Dollars(item->spare_monthly_micros()),
                        Printable(item->command()));
  }
  if (Items thin = WithVerdict(answer, "thin"); !thin.empty()) {
    const size_t all = thin.size();
    thin.resize(std::min(all, kHeldBackShown));
    text += "\nHeld back until there is more evidence:\n\n" + Ranking(thin);
    if (all > thin.size()) text += fmt::format("  and {} more\n", all - thin.size());
  }
  return text;
}

}  // namespace secateur::cli
