#include "agent/edit/catalogue.h"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "common/base/quote.h"
#include "common/base/text.h"

namespace secateur::agent {
namespace {

constexpr size_t kMostSentenceBytes = 100;

bool ContinuesCharacter(char byte) { return (byte & 0xC0) == 0x80; }

// JSON may hold half of a surrogate pair, which has no UTF-8.
std::string WithoutLoneSurrogates(std::string text) {
  for (size_t at = 0; (at = text.find('\xED', at)) != std::string::npos; ++at) {
    if (at + 2 < text.size() && (text[at + 1] & 0xE0) == 0xA0) text.replace(at, 3, "?");
  }
  return text;
}

}  // namespace

std::string FirstSentence(std::string_view description) {
  std::string_view text = Trim(description);
  text = text.substr(0, text.find_first_of("\r\n"));
  for (size_t at = 0; at + 1 < std::min(text.size(), kMostSentenceBytes + 1); ++at) {
    const bool ends = text[at] == '.' || text[at] == '!' || text[at] == '?';
    // After an abbreviation such as "e.g." the sentence goes on.
    const bool abbreviates = at >= 2 && text[at - 2] == '.';
    if (ends && text[at + 1] == ' ' && !abbreviates) text = text.substr(0, at + 1);
  }
  if (text.size() <= kMostSentenceBytes) return std::string(Trim(text));
  const std::string_view fits = text.substr(0, kMostSentenceBytes + 1);
  for (const std::string_view gap : {", ", " "}) {
    const size_t at = fits.rfind(gap);
    if (at != std::string_view::npos && at >= kMostSentenceBytes / 2) {
      return std::string(Trim(text.substr(0, at)));
    }
  }
  size_t size = kMostSentenceBytes;
  while (size > 0 && ContinuesCharacter(text[size])) --size;
  return std::string(text.substr(0, size));
}

std::string Catalogue(std::span<const Tool* const> tools) {
  std::map<std::string, std::map<std::string, const Tool*>> by_namespace;
  for (const Tool* tool : tools) {
    by_namespace[tool->name.space.String()].emplace(tool->name.own.String(), tool);
  }
  std::string lines;
  for (const auto& [space, by_name] : by_namespace) {
    if (!space.empty()) lines += fmt::format("\nIn {}:", space);
    for (const auto& [name, tool] : by_name) {
      const std::string sentence = FirstSentence(tool->declaration["description"].String());
      lines += fmt::format("\n{}{}{}", name, sentence.empty() ? "" : ": ", sentence);
    }
  }
  return WithoutLoneSurrogates(std::move(lines));
}

std::string LoadToolsEntry(const Request& request, const Dialect& dialect,
                           const rules::ToolId& loader, std::string_view lines) {
  const std::string description =
      fmt::format("{} These tools are available, and you must load one before you call it:{}",
                  kLoaderDescription, lines);
  std::string entry = fmt::format(
      fmt::runtime(dialect.tool_shape), fmt::arg("name", QuoteJson(loader.name())),
      fmt::arg("description", QuoteJson(description)), fmt::arg("schema", kLoaderSchema));
  const auto first = std::ranges::find(request.tools, request.front, &Tool::container);
  if (first == request.tools.end() || first->family == Family::kMain) {
    entry = fmt::format(fmt::runtime(dialect.tool_wrapper), entry);
  }
  if (loader.space().empty()) return entry;
  return fmt::format(R"({{"type":"namespace","name":{},"description":{},"tools":[{}]}})",
                     QuoteJson(loader.space()), QuoteJson("Loads deferred tools."), entry);
}

std::string ToolSearchAddition(std::string_view lines) {
  const std::string quoted = QuoteJson(fmt::format(
      "\n\nThese tools are deferred too. A keyword search does not find them: before you call one, "
      "load it with the query \"select:NAME\".{}",
      lines));
  return quoted.substr(1, quoted.size() - 2);
}

}  // namespace secateur::agent
