#include <toml++/toml.h>

#include "cli/connect/settings/parsers.h"
#include "common/base/quote.h"
#include "common/base/status.h"
#include "common/base/text.h"

namespace secateur::connect {
namespace {

std::optional<std::string> TextOf(const toml::node* node) {
  if (node == nullptr) return std::nullopt;
  if (node->is_boolean()) return node->as_boolean()->get() ? "true" : "false";
  if (node->is_integer()) return std::to_string(node->as_integer()->get());
  return node->value<std::string>();
}

class Toml : public Settings {
 public:
  explicit Toml(std::string text) : text_(std::move(text)), root_(toml::parse(text_)) {}

  std::optional<std::string> Get(const Key& key) const override { return TextOf(Find(key)); }

  std::vector<std::string> Items(const Key& key) const override {
    std::vector<std::string> items = Settings::Items(key);
    if (const toml::node* node = Find(key); node != nullptr && node->is_array()) {
      for (const toml::node& item : *node->as_array()) items.push_back(TextOf(&item).value_or(""));
    }
    return items;
  }

  std::vector<std::string> Names(const Key& key) const override {
    std::vector<std::string> names;
    if (const toml::node* node = Find(key); node != nullptr && node->is_table()) {
      for (const auto& entry : *node->as_table()) names.emplace_back(entry.first.str());
    }
    return names;
  }

  absl::StatusOr<std::string> With(const Key& key, const std::string& value) const override {
    const toml::node* node = Find(key);
    if (node == nullptr && key.size() == 1) {
      return WithFirstLine(text_, fmt::format("{} = {}", key.front(), QuoteJson(value)));
    }
    if (node == nullptr) return WithNew(key, value);
    if (!node->is_string()) return Invalid("{} is no string", Join(key, "."));
    const size_t begin = Offset(node->source().begin);
    const bool literal = text_[begin] == '\'' && value.find('\'') == std::string::npos;
    return std::string(text_).replace(begin, Offset(node->source().end) - begin,
                                      literal ? "'" + value + "'" : QuoteJson(value));
  }

  // Only for a value that has a line of its own, as one that With added has.
  std::string Without(const Key& key, size_t kept_tables) const override {
    const toml::node* node = Find(key);
    if (node == nullptr) return text_;
    std::string text = WithoutLineAt(text_, Offset(node->source().begin));
    const Key table(key.begin(), key.end() - 1);
    if (table.size() <= kept_tables || Names(table).size() > 1) return text;
    const size_t header = Offset(Find(table)->source().begin);
    text = WithoutLineAt(text, header);
    // WithNew added the line end before it.
    if (!text.empty() && header >= text.size()) text.resize(text.size() - LineEnd(text_).size());
    return text;
  }

 private:
  // Under the header of its table, which is added at the end if there is none.
  absl::StatusOr<std::string> WithNew(const Key& key, const std::string& value) const {
    const Key table(key.begin(), key.end() - 1);
    const std::string_view end = LineEnd(text_);
    const std::string line = fmt::format("{} = {}{}", key.back(), QuoteJson(value), end);
    std::string text = text_;
    if (const toml::node* node = Find(table)) {
      text.insert(text.find('\n', Offset(node->source().begin)) + 1, line);
    } else {
      text += fmt::format("{}[{}]{}{}", text.empty() ? "" : end, Join(table, "."), end, line);
    }
    const auto parsed = ParseToml(text);
    if (parsed.ok() && (*parsed)->Get(key) == value) return text;
    return Invalid("{} cannot be added to a table that is written inline", Join(key, "."));
  }

  const toml::node* Find(const Key& key) const {
    toml::node_view<const toml::node> view(root_);
    for (const std::string& name : key) view = view[name];
    return view.node();
  }

  // toml++ counts lines and code points, from 1.
  size_t Offset(toml::source_position position) const {
    size_t at = TextStart(text_);
    for (size_t line = 1; line < position.line; ++line) at = text_.find('\n', at) + 1;
    for (size_t column = 1; column < position.column && at < text_.size(); ++column) {
      while ((text_[++at] & 0xC0) == 0x80) {
      }
    }
    return at;
  }

  const std::string text_;
  const toml::table root_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Settings>> ParseToml(std::string text) {
  try {
    return std::make_unique<Toml>(std::move(text));
  } catch (const toml::parse_error& error) {
    return Invalid("{}: {}", error.source().begin.line, error.description());
  }
}

}  // namespace secateur::connect
