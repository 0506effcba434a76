#include "common/base/shell.h"

#include <algorithm>
#include <string_view>

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

namespace secateur {

std::string ShellWord(const std::string& text) {
  const auto is_plain = [](char c) {
    return absl::ascii_isalnum(c) || std::string_view("_-.:/,=").find(c) != std::string_view::npos;
  };
  if (!text.empty() && !text.starts_with('=') && std::ranges::all_of(text, is_plain)) return text;
  return "'" + absl::StrReplaceAll(text, {{"'", R"('\'')"}}) + "'";
}

}  // namespace secateur
