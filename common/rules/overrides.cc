#include "common/rules/overrides.h"

#include <set>

#include <absl/time/time.h>
#include <fmt/format.h>

#include "common/base/numbers.h"
#include "common/base/text.h"
#include "common/rules/fields.h"

namespace secateur::rules {
namespace {

using Texts = std::set<std::string>;

Texts KeepTexts(const v1::HostOverrides& overrides) {
  Texts texts;
  for (const v1::Keep& keep : overrides.keeps()) texts.insert(KeepText(keep));
  return texts;
}

Texts EntryTexts(const v1::ToolList& list) {
  Texts texts;
  for (const ListField& field : ListFields()) {
    for (const std::string& entry : field.Of(list)) {
      texts.insert(fmt::format("{} {}", field.key, entry));
    }
  }
  return texts;
}

std::string Difference(const Texts& before, const Texts& after) {
  std::vector<std::string> lines;
  for (const std::string& text : after) {
    if (!before.contains(text)) lines.push_back("+ " + text);
  }
  for (const std::string& text : before) {
    if (!after.contains(text)) lines.push_back("- " + text);
  }
  return Join(lines, "; ");
}

}  // namespace

std::string KeepText(const v1::Keep& keep) {
  if (!keep.has_end_time()) return keep.tool();
  return keep.tool() + absl::FormatTime(" until %Y-%m-%dT%H:%M:%SZ",
                                        absl::FromUnixSeconds(keep.end_time().seconds()),
                                        absl::UTCTimeZone());
}

std::string OverridesSummary(const v1::HostOverrides& overrides) {
  std::vector<std::string> parts;
  if (overrides.halt() != v1::HALT_UNSPECIFIED) parts.emplace_back("halted");
  if (!overrides.keeps().empty()) parts.push_back(Counted(overrides.keeps_size(), "keep"));
  if (overrides.has_own_list()) parts.emplace_back("own list");
  return Join(parts);
}

std::vector<OverrideChange> OverrideChanges(const v1::HostOverrides& before,
                                            const v1::HostOverrides& after) {
  std::vector<OverrideChange> changes{
      {"host.keep", Difference(KeepTexts(before), KeepTexts(after))},
      {"host.own-list", Difference(EntryTexts(before.own_list()), EntryTexts(after.own_list()))}};
  if (before.halt() != after.halt()) {
    changes.push_back({"host.halt", after.halt() == v1::HALT_UNSPECIFIED ? "off"
                                    : after.halt() == v1::HALT_STRICT    ? "strict"
                                                                         : "observe"});
  }
  std::erase_if(changes, [](const OverrideChange& change) { return change.detail.empty(); });
  return changes;
}

}  // namespace secateur::rules
