#include "common/rules/selector.h"

#include <algorithm>
#include <optional>

#include <absl/strings/ascii.h>

#include "common/base/status.h"
#include "common/base/text.h"

namespace secateur {
namespace {

constexpr size_t kMaxSelectorBytes = 16'384;
// Syntax, here or in the selectors and globs that people know from elsewhere.
constexpr std::string_view kNeedsQuotes = ",=!<>;*?|\"\\()";

bool IsQuote(char c) { return c == '"' || c == '\''; }

absl::Status ValidateKey(std::string_view key) {
  if (!key.empty() && key.size() <= kMaxLabelBytes &&
      std::ranges::all_of(key, IsLabelKeyCharacter)) {
    return absl::OkStatus();
  }
  return Invalid("`{}` is not a label name: use 1 to {} letters, digits and -_./@:+",
                 Printable(key), kMaxLabelBytes);
}

// ASCII's, or U+0080 to U+009F.
bool HasControlCharacter(std::string_view text) {
  const auto is_c1 = [](unsigned char lead, unsigned char next) {
    return lead == 0xC2 && next < 0xA0;
  };
  return std::ranges::any_of(text, absl::ascii_iscntrl) ||
         std::ranges::adjacent_find(text, is_c1) != text.end();
}

absl::Status ValidateValue(std::string_view value) {
  if (!value.empty() && value.size() <= kMaxLabelBytes && Trim(value) == value &&
      !HasControlCharacter(value)) {
    return absl::OkStatus();
  }
  return Invalid("`{}` is not a label value: use 1 to {} bytes of printable text on one line",
                 Printable(value), kMaxLabelBytes);
}

// Where the quote that opens `text` closes. A backslash escapes the character after it.
size_t ClosingQuote(std::string_view text) {
  for (size_t i = 1; i < text.size(); i += text[i] == '\\' ? 2 : 1) {
    if (text[i] == text[0]) return i;
  }
  return std::string_view::npos;
}

// Unset unless all of `text` is one quoted value.
std::optional<std::string> Unquoted(std::string_view text) {
  if (text.empty() || !IsQuote(text[0]) || ClosingQuote(text) != text.size() - 1)
    return std::nullopt;
  std::string value;
  for (size_t i = 1; i + 1 < text.size(); ++i) value += text[text[i] == '\\' ? ++i : i];
  return value;
}

// `bare_parentheses` lets `team=Plattform (Köln)` go without quotes.
absl::StatusOr<std::string> SelectorValue(std::string_view text, bool bare_parentheses) {
  std::optional<std::string> value = Unquoted(text);
  if (!value) {
    std::string plain(text);
    const size_t open = plain.find('(');
    const size_t close = plain.find(')', open);
    if (bare_parentheses && close != std::string::npos) plain[open] = plain[close] = '_';
    if (QuotedLabelValue(plain) != plain) {
      return Invalid("if `{}` is one value, write it as {}", Printable(text),
                     Printable(QuotedLabelValue(text)));
    }
    value = text;
  }
  RETURN_IF_ERROR(ValidateValue(*value));
  return *std::move(value);
}

}  // namespace

bool IsLabelKeyCharacter(unsigned char c) {
  return absl::ascii_isalnum(c) || c >= 0x80 ||
         std::string_view("-_./@:+").find(static_cast<char>(c)) != std::string_view::npos;
}

std::string QuotedLabelValue(std::string_view value) {
  if (value.find_first_of(kNeedsQuotes) == std::string_view::npos && !value.starts_with('\'')) {
    return std::string(value);
  }
  std::string quoted = "\"";
  for (const char c : value) quoted.append(c == '"' || c == '\\' ? "\\" : "") += c;
  return quoted + '"';
}

std::vector<std::string_view> SplitAtCommas(std::string_view text, bool parentheses_group) {
  std::vector<std::string_view> pieces;
  bool inside = false;
  // A quote counts only where a value begins, so that O'Neil needs none.
  bool at_value = true;
  size_t start = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (at_value && IsQuote(c)) {
      if (const size_t close = ClosingQuote(text.substr(i)); close != text.npos) i += close;
    } else if (parentheses_group && (c == '(' || c == ')')) {
      inside = c == '(';
    } else if (c == ',' && !inside) {
      pieces.push_back(Trim(text.substr(start, i - start)));
      start = i + 1;
    }
    if (!absl::ascii_isspace(c)) at_value = c == '=' || c == ',' || c == '(';
  }
  pieces.push_back(Trim(text.substr(start)));
  return pieces;
}

absl::Status ValidateLabels(const Labels& labels) {
  if (labels.size() > kMaxLabels) return Invalid("a host has at most {} labels", kMaxLabels);
  for (const auto& [key, value] : labels) {
    RETURN_IF_ERROR(ValidateKey(key));
    if (key == kNameLabel) return Invalid("the label `{}` is each host's name; use another", key);
    RETURN_IF_ERROR(Within("label " + key, ValidateValue(value)));
  }
  return absl::OkStatus();
}

absl::StatusOr<Labels> ParseLabels(std::span<const std::string> words) {
  Labels labels;
  for (const std::string& word : words) {
    for (const std::string_view pair : SplitAtCommas(word, false)) {
      if (pair.empty()) continue;
      const size_t equals = pair.find('=');
      const std::string_view text = Trim(pair.substr(equals + 1));
      const std::optional<std::string> unquoted = Unquoted(text);
      if (equals == std::string_view::npos || (!unquoted && text.find('=') != text.npos)) {
        return Invalid(
            R"(write the label `{}` as key=value, or as key="value" if that holds , or =)",
            Printable(pair));
      }
      labels[std::string(Trim(pair.substr(0, equals)))] = unquoted.value_or(std::string(text));
    }
  }
  RETURN_IF_ERROR(ValidateLabels(labels));
  return labels;
}

std::string FormatLabels(const Labels& labels) {
  std::string text;
  for (const auto& [key, value] : labels) {
    text.append(text.empty() ? "" : ",").append(key).append("=").append(QuotedLabelValue(value));
  }
  return text;
}

Labels ReadFormattedLabels(std::string_view text) {
  Labels labels;
  while (!text.empty()) {
    const std::string_view key = text.substr(0, text.find('='));
    text.remove_prefix(std::min(key.size() + 1, text.size()));
    const size_t end = text.find(',', text.starts_with('"') ? ClosingQuote(text) : 0);
    const std::string_view value = text.substr(0, end);
    labels.emplace(key, Unquoted(value).value_or(std::string(value)));
    text.remove_prefix(std::min(value.size() + 1, text.size()));
  }
  return labels;
}

absl::StatusOr<Selector> Selector::Parse(std::string_view text) {
  if (text.size() > kMaxSelectorBytes) {
    return Invalid("a selector has at most {} bytes; give the hosts a label", kMaxSelectorBytes);
  }
  Selector selector;
  if (Trim(text).empty()) return selector;
  for (const std::string_view term : SplitAtCommas(text)) {
    absl::StatusOr<Term> parsed = ParseTerm(term);
    RETURN_IF_ERROR(Within(fmt::format("selector `{}`", Printable(text)), parsed.status()));
    selector.terms_.push_back(*std::move(parsed));
  }
  return selector;
}

absl::StatusOr<Selector::Term> Selector::ParseTerm(std::string_view text) {
  if (text.empty()) return Invalid("there is a comma with nothing before or after it");
  Term term{.text = std::string(text)};
  if (text.starts_with('!')) {
    term.key = Trim(text.substr(1));
    term.negated = true;
    RETURN_IF_ERROR(ValidateKey(term.key));
    return term;
  }
  term.key.assign(text.begin(), std::ranges::find_if_not(text, IsLabelKeyCharacter));
  const std::string_view rest = Trim(text.substr(term.key.size()));
  const size_t open = rest.find('(');
  const std::string word = Lowercase(Trim(rest.substr(0, open)));
  std::vector<std::string_view> values;
  const bool compares = rest.starts_with('=') || rest.starts_with("!=");
  if (compares) {
    term.negated = rest.starts_with('!');
    values.push_back(Trim(rest.substr(term.negated || rest.starts_with("==") ? 2 : 1)));
  } else if ((word == "in" || word == "notin") && rest.ends_with(')')) {
    term.negated = word == "notin";
    values = SplitAtCommas(rest.substr(open + 1, rest.size() - open - 2));
    std::erase(values, "");
    if (values.empty()) return Invalid("`{}` lists no value", Printable(text));
  } else if (!rest.empty()) {
    return Invalid(
        "`{}` is none of key=value, key!=value, key in (a,b), key notin (a,b), key, !key",
        Printable(text));
  }
  RETURN_IF_ERROR(ValidateKey(term.key));
  for (const std::string_view value : values) {
    ASSIGN_OR_RETURN(term.values.emplace_back(), SelectorValue(value, compares));
  }
  return term;
}

std::string_view Selector::FailingTerm(const Labels& labels) const {
  for (const Term& term : terms_) {
    const auto label = labels.find(term.key);
    const bool found = label != labels.end() &&
                       (term.values.empty() || std::ranges::count(term.values, label->second) > 0);
    if (found == term.negated) return term.text;
  }
  return {};
}

std::vector<std::pair<std::string, std::string>> Selector::Values() const {
  std::vector<std::pair<std::string, std::string>> values;
  for (const Term& term : terms_) {
    for (const std::string& value : term.values) values.emplace_back(term.key, value);
  }
  return values;
}

bool Selector::Mentions(std::string_view key) const {
  return std::ranges::any_of(terms_, [&](const Term& term) { return term.key == key; });
}

}  // namespace secateur
