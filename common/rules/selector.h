#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <absl/status/statusor.h>

namespace secateur {

using Labels = std::map<std::string, std::string>;

// Selectors also see a host's name, as this label. Nobody can set it.
inline constexpr std::string_view kNameLabel = "host";

inline constexpr size_t kMaxLabels = 64;
inline constexpr size_t kMaxLabelBytes = 253;

// A key is letters, digits, any non-ASCII text and `-_./@:+`. A value is any printable text.
bool IsLabelKeyCharacter(unsigned char c);
absl::Status ValidateLabels(const Labels& labels);

// A value as a selector takes it: in double quotes if it holds what would be read as syntax.
std::string QuotedLabelValue(std::string_view value);

// The trimmed pieces between the commas that stand outside quoted values and parentheses.
std::vector<std::string_view> SplitAtCommas(std::string_view text, bool parentheses_group = true);

// From `key=value` words, each of which may hold several with commas between.
absl::StatusOr<Labels> ParseLabels(std::span<const std::string> words);

// As `a=1,b="x, y"`, which ParseLabels reads back. ReadFormattedLabels does so with no checks.
std::string FormatLabels(const Labels& labels);
Labels ReadFormattedLabels(std::string_view text);

// A Kubernetes-style label selector: `env=dev,team!=research,ring in (a,b),os notin (mac),gpu,!ci`.
// Every term must hold. As in Kubernetes, `!=` and `notin` also match a host without that label.
// A value may stand in single or double quotes, inside which a backslash escapes.
class Selector {
 public:
  // Matches every host, as the empty text does.
  Selector() = default;

  static absl::StatusOr<Selector> Parse(std::string_view text);

  bool Matches(const Labels& labels) const { return FailingTerm(labels).empty(); }

  // The first term that does not hold, as it was written; empty if all do.
  std::string_view FailingTerm(const Labels& labels) const;

  // Whether some term is about the label `key`.
  bool Mentions(std::string_view key) const;

  // Each key and value that a term names.
  std::vector<std::pair<std::string, std::string>> Values() const;

 private:
  struct Term {
    std::string text;
    std::string key;
    // Empty stands for any value.
    std::vector<std::string> values;
    bool negated = false;
  };

  static absl::StatusOr<Term> ParseTerm(std::string_view text);

  std::vector<Term> terms_;
};

}  // namespace secateur
