#pragma once

#include <compare>
#include <span>
#include <string>
#include <string_view>

namespace secateur::rules {

// Which tool is meant. Only the Responses API has namespaces. A tool in one answers to its own name
// and to `namespace__name`; a name that merely holds `__`, like Claude Code's
// `mcp__notion__search`, answers to nothing shorter. So the text alone cannot say, and the
// namespace travels with it.
class ToolId {
 public:
  ToolId() = default;
  explicit ToolId(std::string_view name) : full_(name) {}
  ToolId(std::string_view space, std::string_view name);

  // From the two fields of a stored row. A `space` that does not open `full` is ignored.
  static ToolId FromFullName(std::string_view full, std::string_view space);
  // For a name whose namespace was not recorded: takes all before the last `__` for one.
  static ToolId GuessFromFullName(std::string_view full);

  // `namespace__name`, or the name alone.
  const std::string& full() const { return full_; }
  std::string_view name() const;
  // Empty for a tool in no namespace.
  std::string_view space() const { return std::string_view(full_).substr(0, space_size_); }

  auto operator<=>(const ToolId&) const = default;

 private:
  std::string full_;
  size_t space_size_ = 0;
};

// Whether a list's entry, a name or a glob, stands for the tool.
bool Matches(std::string_view entry, const ToolId& tool);
bool MatchesAny(std::string_view entry, std::span<const ToolId> tools);

}  // namespace secateur::rules
