#include "common/ledger/groups.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "common/base/status.h"
#include "common/base/text.h"

namespace secateur::ledger {
namespace {

// A name follows those that end with a colon.
constexpr std::pair<GroupBy, std::string_view> kWords[] = {
    {GroupBy::kHost, "host"},         {GroupBy::kLabel, "label:"},
    {GroupBy::kCaller, "caller:"},    {GroupBy::kModel, "model"},
    {GroupBy::kEndpoint, "endpoint"}, {GroupBy::kClient, "client"},
    {GroupBy::kBilling, "billing"},   {GroupBy::kList, "list"},
    {GroupBy::kRevision, "revision"}, {GroupBy::kLever, "lever"},
    {GroupBy::kCause, "cause"},       {GroupBy::kCorrection, "correction"}};

absl::StatusOr<Grouping> ParseGrouping(std::string_view typed) {
  const std::string lower = Lowercase(typed);
  for (const auto& [by, word] : kWords) {
    const bool named = word.ends_with(':');
    if (lower.starts_with(word) && named == (lower.size() > word.size())) {
      return Grouping{by, std::string(Trim(typed.substr(word.size())))};
    }
  }
  return Invalid(
      "group: \"{}\" is none of host, label:KEY, caller:NAME, model, endpoint, client, billing, "
      "list, revision, lever, cause and correction",
      Printable(typed));
}

}  // namespace

bool IsCallerName(std::string_view name) {
  return !name.empty() && name.size() <= 32 &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_") == std::string_view::npos;
}

absl::StatusOr<std::vector<Grouping>> ParseGroupings(std::string_view text) {
  std::vector<Grouping> groupings;
  for (const std::string& typed : SplitList(text)) {
    ASSIGN_OR_RETURN(Grouping grouping, ParseGrouping(typed));
    if (std::ranges::count(groupings, grouping) > 0) {
      return Invalid("group: {} is there twice", Printable(typed));
    }
    if (groupings.size() == kMaxGroupings) return Invalid("group: give at most {}", kMaxGroupings);
    groupings.push_back(std::move(grouping));
  }
  return groupings;
}

std::string FormatGroupings(std::span<const Grouping> groupings) {
  std::vector<std::string> words;
  for (const Grouping& grouping : groupings) {
    const auto* word =
        std::ranges::find(kWords, grouping.by, &std::pair<GroupBy, std::string_view>::first);
    words.push_back(std::string(word->second) + grouping.name);
  }
  return Join(words, ",");
}

std::string ValueOf(const v1::LedgerKey& key, const Grouping& grouping) {
  switch (grouping.by) {
    case GroupBy::kHost:
    case GroupBy::kLabel:
      break;
    case GroupBy::kCaller:
      for (const v1::CallerValue& caller : key.callers()) {
        if (caller.name() == grouping.name) return caller.value();
      }
      break;
    case GroupBy::kModel:
      return key.model();
    case GroupBy::kEndpoint:
      return key.endpoint();
    case GroupBy::kClient:
      return key.client();
    case GroupBy::kBilling:
      if (key.billing_unknown()) return "unknown";
      return key.subscription() ? "subscription" : "per-token";
    case GroupBy::kList:
      return key.list();
    case GroupBy::kRevision:
      return key.list().empty() ? "" : fmt::format("{}@{}", key.list(), key.revision());
    case GroupBy::kLever:
      return key.lever();
    case GroupBy::kCause:
      return key.cause();
    case GroupBy::kCorrection:
      return key.correction() == 0 ? "" : std::to_string(key.correction());
  }
  return "";
}

absl::Status ExpectKnown(const Grouping& grouping, std::span<const std::string> known) {
  if (std::ranges::count(known, grouping.name) > 0) return absl::OkStatus();
  const bool label = grouping.by == GroupBy::kLabel;
  std::string hint =
      label ? "`secateur agents label` sets labels" : "a host's file names them under `callers`";
  if (const std::optional<std::string> meant = Nearest(grouping.name, known)) {
    hint = fmt::format("did you mean {}?", FormatGroupings({{Grouping{grouping.by, *meant}}}));
  } else if (!known.empty()) {
    hint = "there are " + Join(known.first(std::min<size_t>(known.size(), 20)));
  }
  return Invalid("group: no host has {} \"{}\"; {}", label ? "the label" : "reported the caller",
                 Printable(grouping.name), Printable(hint));
}

}  // namespace secateur::ledger
