#include "cli/tools/proposal.h"

#include <algorithm>
#include <set>

#include <boost/json/serialize.hpp>
#include <boost/json/value_from.hpp>
#include <fmt/format.h>

#include "cli/output/table.h"
#include "common/base/numbers.h"
#include "common/base/text.h"
#include "common/rules/catalog.h"
#include "common/rules/judge.h"
#include "common/tokens/tokenizer.h"

namespace secateur::scan {
namespace {

std::string Bare(const std::string& tool) { return std::string(catalog::BareName(tool)); }

// --keep is more forgiving than a list's: letter case and a namespace do not count.
bool Keeps(const std::string& entry, const std::string& tool) {
  const rules::ToolId id = rules::ToolId::GuessFromFullName(Lowercase(tool));
  return rules::Matches(Lowercase(entry), id) || rules::Matches(Lowercase(Bare(entry)), id);
}

Evidence Weigh(const Tally& tally, bool force) {
  if (!force && !tally.unknown_files.empty()) return Evidence::kUnknownFiles;
  if (tally.calls().empty()) return Evidence::kNoCalls;
  return force || tally.CallCount() >= kLeastCalls ? Evidence::kEnough : Evidence::kFewCalls;
}

// The names among `candidates` that, in a list's `remove`, would take a tool that was called.
std::set<std::string> InUse(const std::set<std::string>& candidates, const std::string& client,
                            const Tally& tally) {
  google::protobuf::RepeatedPtrField<v1::ToolList> lists;
  lists.Add()->mutable_remove()->Assign(candidates.begin(), candidates.end());
  const rules::Judge judge(lists, {});
  std::set<std::string> in_use;
  for (const auto& [tool, calls] : tally.calls()) {
    const rules::Verdict verdict = judge.Of(catalog::GuessId(client, tool));
    if (verdict.list != nullptr) in_use.emplace(verdict.entry);
  }
  return in_use;
}

std::string SizeTable(std::vector<std::string> tools, const Proposal& proposal,
                      const std::set<std::string>& offered) {
  const auto tokens = [&](const std::string& tool) {
    return proposal.tokens.contains(tool) ? proposal.tokens.at(tool) : 0;
  };
  std::ranges::stable_sort(tools, std::greater(), tokens);
  cli::Table table({{"", cli::Table::kText}, {"", cli::Table::kNumber}});
  std::vector<std::string> deferred;
  for (const std::string& tool : tools) {
    if (tokens(tool) > 0) {
      table.AddRow({tool, Counted(tokens(tool), "token")});
    } else if (offered.contains(tool)) {
      deferred.push_back(tool);
    }
  }
  if (deferred.empty()) return table.Text("  ");
  return fmt::format("{}  loaded only on demand, so free: {}\n", table.Text("  "),
                     Printable(Join(deferred)));
}

}  // namespace

Proposal Propose(const std::string& client, const Tally& tally,
                 const std::vector<std::string>& keep, bool force) {
  Proposal proposal{.evidence = Weigh(tally, force)};
  if (proposal.evidence != Evidence::kEnough) return proposal;
  const std::set<std::string>& optional = catalog::Clients().at(client).optional;
  std::set<std::string> called;
  for (const auto& [tool, calls] : tally.calls()) called.insert(Bare(tool));
  const std::map<std::string, std::string> implied = catalog::Implied(called);
  const auto why_kept = [&](const std::string& tool) -> std::string {
    if (std::ranges::any_of(keep, [&](const auto& entry) { return Keeps(entry, tool); })) {
      return "--keep";
    }
    if (implied.contains(Bare(tool))) return implied.at(Bare(tool));
    return tally.mentioned().contains(Bare(tool)) ? "a script or damaged line that names it" : "";
  };
  const std::set<std::string> in_use = InUse(optional, client, tally);

  for (const std::string& tool : optional) {
    if (in_use.contains(tool)) continue;
    if (const std::string why = why_kept(tool); why.empty()) {
      proposal.remove.push_back(tool);
    } else {
      proposal.kept[tool] = why;
    }
  }
  std::set<std::string> known = optional;
  known.insert(called.begin(), called.end());
  for (const auto& [tool, definition] : tally.offered()) {
    known.insert(tool);
    if (called.contains(Bare(tool)) || in_use.contains(Bare(tool)) || catalog::IsCore(tool) ||
        !why_kept(tool).empty())
      continue;
    const bool is_optional = optional.contains(Bare(tool));
    if (!is_optional) proposal.suggestions.push_back(tool);
    if (!definition.empty()) {
      proposal.tokens[is_optional ? Bare(tool) : tool] = tokens::O200k().Count(definition);
    }
  }
  for (const std::string& entry : keep) {
    const auto matches = [&](const std::string& tool) { return Keeps(entry, tool); };
    if (std::ranges::none_of(known, matches) && !catalog::IsCore(entry)) {
      proposal.idle_keeps.push_back(entry);
    }
  }
  return proposal;
}

std::string Summary(const Tally& tally, const Proposal& proposal, const std::string& path,
                    int64_t days) {
  if (proposal.evidence == Evidence::kUnknownFiles) {
    return fmt::format(
        "{} may hold calls in a form that this version cannot read, so nothing is proposed.",
        Counted(std::ssize(tally.unknown_files), "file"));
  }
  if (tally.files == 0) {
    return fmt::format("No transcripts in {}, so nothing is proposed; see --dir and --client.",
                       Printable(path));
  }
  const std::string read =
      fmt::format("Scanned {}, {}", Counted(tally.files, "transcript"),
                  days == 0 ? "all time (--all)" : "last " + Counted(days, "day"));
  const std::string_view wider = days == 0 ? "" : "; widen --days, or use --all";
  if (proposal.evidence == Evidence::kNoCalls) {
    return fmt::format("{}: no tool calls, so nothing is proposed{}.", read, wider);
  }
  const std::string calls = Counted(tally.CallCount(), "call");
  if (proposal.evidence == Evidence::kFewCalls) {
    return fmt::format(
        "{}: only {}, and it takes {} to tell what is unused, so nothing is proposed{}.", read,
        calls, kLeastCalls, wider);
  }
  return fmt::format("{}: {} to {}; {} proposed for removal.", read, calls,
                     Counted(std::ssize(tally.calls()), "tool"),
                     Counted(std::ssize(proposal.remove), "tool"));
}

std::string Details(const Tally& tally, const Proposal& proposal) {
  std::set<std::string> offered;
  for (const auto& [tool, definition] : tally.offered()) offered.insert({tool, Bare(tool)});
  std::string text;
  if (const std::string sizes = SizeTable(proposal.remove, proposal, offered); !sizes.empty()) {
    text += "Candidates that were offered (o200k tokens on every request):\n" + sizes;
  }
  std::map<std::string, std::vector<std::string>> kept_by;
  for (const auto& [tool, why] : proposal.kept) kept_by[why].push_back(tool);
  for (const auto& [why, tools] : kept_by) {
    text += fmt::format("Kept for {}: {}\n", why, Join(tools));
  }
  if (!proposal.suggestions.empty()) {
    text += "Also never called, but not known to be optional; add those that you can spare:\n" +
            SizeTable(proposal.suggestions, proposal, offered);
  }
  return text;
}

std::string ToJson(const Tally& tally, const Proposal& proposal, const std::string& summary) {
  using boost::json::value_from;
  return boost::json::serialize(boost::json::object{
      {"summary", summary},
      {"transcripts", tally.files},
      {"bytes", tally.bytes},
      {"damagedLines", tally.damaged_lines},
      {"unknownFiles", value_from(tally.unknown_files)},
      {"calls", value_from(tally.calls())},
      {"remove", value_from(proposal.remove)},
      {"kept", value_from(proposal.kept)},
      {"suggestions", value_from(proposal.suggestions)},
      {"tokens", value_from(proposal.tokens)},
  });
}

}  // namespace secateur::scan
