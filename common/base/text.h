#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace secateur {

// Whether `pattern` covers all of `text`. `*` is any run of characters and `?` is any one byte.
bool GlobMatches(std::string_view pattern, std::string_view text);
bool AnyGlobMatches(std::span<const std::string> patterns, std::string_view text);
bool IsGlob(std::string_view pattern);

// ASCII letters only.
bool EqualsIgnoringCase(std::string_view a, std::string_view b);
std::string Lowercase(std::string_view text);

std::string_view Trim(std::string_view text);

// Some editors put one at the start of a file.
std::string_view WithoutByteOrderMark(std::string_view text);

// The pieces between separators, trimmed, without the empty ones.
std::vector<std::string> SplitList(std::string_view text, char separator = ',');
std::string Join(std::span<const std::string> pieces, std::string_view separator = ", ");

// The candidate that `typed` most likely stands for, if any is close.
std::optional<std::string> Nearest(std::string_view typed, std::span<const std::string> candidates);

// `text` with control characters as \xNN, so that it cannot steer a terminal or forge a log line.
std::string Printable(std::string_view text);

}  // namespace secateur
