#include "cli/connect/settings/syntax.h"

#include <algorithm>

#include "cli/connect/settings/parsers.h"
#include "common/base/status.h"
#include "common/base/text.h"

namespace secateur::connect {

std::vector<std::string> Settings::Items(const Key& key) const {
  const std::optional<std::string> value = Get(key);
  return value ? std::vector{*value} : std::vector<std::string>();
}

absl::StatusOr<std::string> Settings::WithTrue(const Key& key) const {
  return Invalid("{} cannot be true or false here", Join(key, "."));
}

size_t Settings::TablesAbove(const Key& key) const {
  Key table;
  while (table.size() + 1 < key.size()) {
    const std::vector<std::string> names = Names(table);
    if (std::ranges::find(names, key[table.size()]) == names.end()) break;
    table.push_back(key[table.size()]);
  }
  return table.size();
}

Syntax SyntaxOf(std::string_view file) {
  if (Lowercase(file).ends_with(".toml")) return Syntax::kToml;
  return file.ends_with(".env") ? Syntax::kDotenv : Syntax::kJson;
}

absl::StatusOr<std::unique_ptr<Settings>> ParseSettings(Syntax syntax, std::string text,
                                                        std::string_view file) {
  if (text.find('\0') != std::string::npos) {
    return Invalid("{}: this is not UTF-8 text; save it as UTF-8 and try again", file);
  }
  if (syntax == Syntax::kDotenv) return ParseDotenv(std::move(text));
  auto parsed = syntax == Syntax::kJson ? ParseJson(std::move(text)) : ParseToml(std::move(text));
  if (parsed.ok()) return parsed;
  return Invalid("{}:{}; fix the file and try again", file, Message(parsed.status()));
}

size_t TextStart(std::string_view text) { return text.size() - WithoutByteOrderMark(text).size(); }

std::string_view LineEnd(std::string_view text) {
  return text.find("\r\n") == std::string_view::npos ? "\n" : "\r\n";
}

std::string WithFirstLine(std::string text, std::string_view line) {
  return text.insert(TextStart(text), std::string(line).append(LineEnd(text)));
}

std::string WithoutLineAt(std::string text, size_t offset) {
  const size_t begin = std::max(text.rfind('\n', offset) + 1, TextStart(text));
  const size_t end = text.find('\n', offset);
  return text.erase(begin, end == std::string::npos ? end : end + 1 - begin);
}

}  // namespace secateur::connect
