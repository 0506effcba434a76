#include "common/rules/selector.h"

#include <algorithm>

#include <absl/strings/ascii.h>

#include "common/base/status.h"
#include "common/base/text.h"

namespace secateur {
namespace {

constexpr size_t kMaxSelectorBytes = 16'384;

bool IsKeyCharacter(unsigned char c) {
  return absl::ascii_isalnum(c) || c >= 0x80 ||
         std::string_view("-_./@:+").find(static_cast<char>(c)) != std::string_view::npos;
}

absl::Status ValidateKey(std::string_view key) {
  if (!key.empty() && key.size() <= kMaxLabelBytes && std::ranges::all_of(key, IsKeyCharacter)) {
    return absl::OkStatus();
  }
  return Invalid("`{}` is no label name: use 1 to {} letters, digits and -_./@:+", Printable(key),
                 kMaxLabelBytes);
}

absl::Status ValidateValue(std::string_view value) {
  if (!value.empty() && value.size() <= kMaxLabelBytes && Trim(value) == value &&
      std::ranges::all_of(value, [](char c) { return c == ' ' || IsKeyCharacter(c); })) {
    return absl::OkStatus();
  }
  return Invalid("`{}` is no label value: use 1 to {} letters, digits, spaces and -_./@:+",
                 Printable(value), kMaxLabelBytes);
}

// Splits at the commas outside parentheses.
std::vector<std::string_view> SplitTerms(std::string_view text) {
  std::vector<std::string_view> terms;
  bool inside = false;
  size_t start = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '(' || text[i] == ')') inside = text[i] == '(';
    if (text[i] != ',' || inside) continue;
    terms.push_back(Trim(text.substr(start, i - start)));
    start = i + 1;
  }
  terms.push_back(Trim(text.substr(start)));
  return terms;
}

}  // namespace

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
    for (const std::string_view pair : SplitList(word)) {
      const size_t equals = pair.find('=');
      if (equals == std::string_view::npos) {
        return Invalid("write the label `{}` as key=value", Printable(pair));
      }
      labels[std::string(Trim(pair.substr(0, equals)))] = Trim(pair.substr(equals + 1));
    }
  }
  RETURN_IF_ERROR(ValidateLabels(labels));
  return labels;
}

std::string FormatLabels(const Labels& labels) {
  std::string text;
  for (const auto& [key, value] : labels) {
    text.append(text.empty() ? "" : ",").append(key).append("=").append(value);
  }
  return text;
}

absl::StatusOr<Selector> Selector::Parse(std::string_view text) {
  if (text.size() > kMaxSelectorBytes) {
    return Invalid("a selector has at most {} bytes; give the hosts a label", kMaxSelectorBytes);
  }
  Selector selector;
  if (Trim(text).empty()) return selector;
  for (const std::string_view term : SplitTerms(text)) {
    absl::StatusOr<Term> parsed = ParseTerm(term);
    RETURN_IF_ERROR(Within(fmt::format("selector `{}`", Printable(text)), parsed.status()));
    selector.terms_.push_back(*std::move(parsed));
  }
  return selector;
}

absl::StatusOr<Selector::Term> Selector::ParseTerm(std::string_view text) {
  if (text.empty()) return Invalid("a comma has no term beside it");
  Term term{.text = std::string(text)};
  if (text.starts_with('!')) {
    term.key = Trim(text.substr(1));
    term.negated = true;
    RETURN_IF_ERROR(ValidateKey(term.key));
    return term;
  }
  term.key.assign(text.begin(), std::ranges::find_if_not(text, IsKeyCharacter));
  const std::string_view rest = Trim(text.substr(term.key.size()));
  const size_t open = rest.find('(');
  const std::string word = Lowercase(Trim(rest.substr(0, open)));
  if (rest.starts_with('=') || rest.starts_with("!=")) {
    term.negated = rest.starts_with('!');
    term.values.emplace_back(Trim(rest.substr(term.negated || rest.starts_with("==") ? 2 : 1)));
  } else if ((word == "in" || word == "notin") && rest.ends_with(')')) {
    term.negated = word == "notin";
    term.values = SplitList(rest.substr(open + 1, rest.size() - open - 2));
    if (term.values.empty()) return Invalid("`{}` lists no value", Printable(text));
  } else if (!rest.empty()) {
    return Invalid(
        "`{}` is none of key=value, key!=value, key in (a,b), key notin (a,b), key, !key",
        Printable(text));
  }
  RETURN_IF_ERROR(ValidateKey(term.key));
  for (const std::string& value : term.values) RETURN_IF_ERROR(ValidateValue(value));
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

bool Selector::Mentions(std::string_view key) const {
  return std::ranges::any_of(terms_, [&](const Term& term) { return term.key == key; });
}

}  // namespace secateur
