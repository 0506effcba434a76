#include "common/rules/tool_id.h"

#include <algorithm>

#include "common/base/text.h"

namespace secateur::rules {
namespace {

constexpr std::string_view kSeparator = "__";

}  // namespace

ToolId::ToolId(std::string_view space, std::string_view name)
    : full_(space), space_size_(space.size()) {
  if (!space.empty()) full_ += kSeparator;
  full_ += name;
}

ToolId ToolId::FromFullName(std::string_view full, std::string_view space) {
  if (space.empty() || !full.starts_with(space) ||
      !full.substr(space.size()).starts_with(kSeparator)) {
    return ToolId(full);
  }
  return {space, full.substr(space.size() + kSeparator.size())};
}

ToolId ToolId::GuessFromFullName(std::string_view full) {
  const size_t split = full.rfind(kSeparator);
  return FromFullName(full, split == std::string_view::npos ? "" : full.substr(0, split));
}

std::string_view ToolId::name() const {
  return std::string_view(full_).substr(space_size_ == 0 ? 0 : space_size_ + kSeparator.size());
}

bool Matches(std::string_view entry, const ToolId& tool) {
  return GlobMatches(entry, tool.full()) ||
         (!tool.space().empty() && GlobMatches(entry, tool.name()));
}

bool MatchesAny(std::string_view entry, std::span<const ToolId> tools) {
  return std::ranges::any_of(tools, [&](const ToolId& tool) { return Matches(entry, tool); });
}

}  // namespace secateur::rules
