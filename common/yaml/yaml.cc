#include "common/yaml/yaml.h"

#include <algorithm>
#include <utility>

#include <absl/strings/numbers.h>

#include "common/base/status.h"
#include "common/base/text.h"
#include "common/yaml/value.h"

namespace secateur::yaml {

Node::Node(std::shared_ptr<const Value> value, std::string file, std::string path)
    : value_(std::move(value)), file_(std::move(file)), path_(std::move(path)) {}

bool Node::absent() const { return value_->kind == Value::Kind::kNull; }
bool Node::is_scalar() const { return value_->kind == Value::Kind::kScalar; }
bool Node::is_list() const { return value_->kind == Value::Kind::kList; }
bool Node::is_map() const { return value_->kind == Value::Kind::kMap; }
int Node::line() const { return value_->line; }
size_t Node::offset() const { return value_->offset; }
bool Node::is_flow() const { return value_->flow; }

Node Node::Child(std::shared_ptr<const Value> value, std::string_view key) const {
  return {std::move(value), file_, fmt::format("{}{}{}", path_, path_.empty() ? "" : ".", key)};
}

Node Node::operator[](std::string_view key) const {
  for (size_t i = 0; i < value_->keys.size(); ++i) {
    if (value_->keys[i]->text == key) return Child(value_->children[i], key);
  }
  return Child(std::make_shared<Value>(Value{.line = line()}), key);
}

bool Node::Has(std::string_view key) const {
  return std::ranges::any_of(value_->keys, [&](const auto& each) { return each->text == key; });
}

absl::Status Node::ExpectKeys(const std::vector<std::string>& known) const {
  ASSIGN_OR_RETURN(const std::vector<Entry> entries, Entries());
  for (const Entry& entry : entries) {
    if (std::ranges::find(known, entry.key) != known.end()) continue;
    const auto nearest = Nearest(entry.key, known);
    return entry.key_node.Error(
        nearest ? fmt::format("unknown key `{}`; did you mean `{}`?", entry.key, *nearest)
                : fmt::format("unknown key `{}`; the keys here are {}", entry.key, Join(known)));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Entry>> Node::Entries() const {
  if (!absent() && !is_map()) return Error("expected `key: value` pairs");
  std::vector<Entry> entries;
  for (size_t i = 0; i < value_->keys.size(); ++i) {
    const auto& key = value_->keys[i];
    entries.push_back({key->text, Node(key, file_, path_), Child(value_->children[i], key->text)});
  }
  return entries;
}

absl::StatusOr<std::vector<Node>> Node::Items() const {
  if (!absent() && !is_list()) return Error("expected a list, as [a, b] or as `- ` lines");
  std::vector<Node> items;
  for (const auto& child : value_->children) {
    items.emplace_back(child, file_, fmt::format("{}[{}]", path_, items.size()));
  }
  return items;
}

absl::StatusOr<std::vector<std::string>> Node::Strings() const {
  if (is_scalar()) return std::vector{value_->text};
  ASSIGN_OR_RETURN(const std::vector<Node> items, Items());
  std::vector<std::string> strings;
  for (const Node& item : items) {
    ASSIGN_OR_RETURN(std::string text, item.String());
    strings.push_back(std::move(text));
  }
  return strings;
}

absl::StatusOr<std::string> Node::String() const {
  if (absent()) return Error("needs a value");
  if (!is_scalar()) return Error("expected a single value; quote text that holds `: `, [ or {");
  return value_->text;
}

absl::StatusOr<std::string> Node::StringOr(std::string_view fallback) const {
  if (absent()) return std::string(fallback);
  return String();
}

absl::StatusOr<std::string> Node::Choice(const std::vector<std::string>& choices) const {
  ASSIGN_OR_RETURN(const std::string text, StringOr(choices.front()));
  const auto choice = std::ranges::find(choices, Lowercase(text));
  if (choice != choices.end()) return *choice;
  return Error(fmt::format("`{}` is not one of {}", text, Join(choices)));
}

absl::StatusOr<int64_t> Node::IntOr(int64_t fallback) const {
  if (absent()) return fallback;
  ASSIGN_OR_RETURN(const std::string text, String());
  int64_t number = 0;
  if (absl::SimpleAtoi(text, &number)) return number;
  return Error(fmt::format("`{}` is not a whole number", text));
}

absl::StatusOr<bool> Node::BoolOr(bool fallback) const {
  if (absent()) return fallback;
  ASSIGN_OR_RETURN(const std::string text, String());
  bool truth = false;
  if (absl::SimpleAtob(text, &truth)) return truth;
  return Error(fmt::format("`{}` is neither true nor false", text));
}

absl::Status Node::Error(std::string_view cause) const {
  return Invalid("{}:{}: {}{}{}", file_, line(), Printable(path_), path_.empty() ? "" : ": ",
                 Printable(cause));
}

absl::Status Node::Blame(const absl::Status& status) const {
  return status.ok() ? status : Error(Message(status));
}

}  // namespace secateur::yaml
