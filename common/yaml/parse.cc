#include <algorithm>
#include <map>
#include <sstream>
#include <utility>

#include <simdjson.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include "common/base/status.h"
#include "common/base/text.h"
#include "common/yaml/value.h"
#include "common/yaml/yaml.h"

namespace secateur::yaml {
namespace {

using ValuePtr = std::shared_ptr<const Value>;
using Kind = Value::Kind;

// yaml-cpp's parser can only be stopped by an exception.
[[noreturn]] void Refuse(int line, const std::string& cause) {
  YAML::Mark mark;
  mark.line = line - 1;
  throw YAML::ParserException(mark, cause);
}

// Refuses a repeated key, and replaces `<<` by the entries that the map does not have itself.
void SettleKeys(Value& map) {
  std::map<std::string_view, int> lines;
  for (const ValuePtr& key : map.keys) {
    const auto [first, added] = lines.emplace(key->text, key->line);
    if (!added) {
      Refuse(key->line, fmt::format("`{}` is already set on line {}", key->text, first->second));
    }
  }
  const auto merge = std::ranges::find(map.keys, "<<", &Value::text);
  if (merge == map.keys.end()) return;
  const auto merged = map.children.begin() + (merge - map.keys.begin());
  const ValuePtr merge_key = std::move(*merge);
  const auto sources = (*merged)->kind == Kind::kList ? (*merged)->children : std::vector{*merged};
  map.keys.erase(merge);
  map.children.erase(merged);
  for (const ValuePtr& source : sources) {
    if (source->kind != Kind::kMap) Refuse(merge_key->line, "`<<` merges only maps");
    for (size_t i = 0; i < source->keys.size(); ++i) {
      if (!lines.emplace(source->keys[i]->text, 0).second) continue;
      map.keys.push_back(source->keys[i]);
      map.children.push_back(source->children[i]);
    }
  }
}

class TreeBuilder : public YAML::EventHandler {
 public:
  explicit TreeBuilder(size_t first_offset) : first_offset_(first_offset) {}

  ValuePtr root() const { return root_; }

  void OnDocumentStart(const YAML::Mark&) override {}
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    Open(Kind::kNull, mark, anchor);
    // An empty value is marked where the next thing starts, which may be many lines on.
    if (open_.size() > 1) {
      const Value& parent = *open_[open_.size() - 2].value;
      if (parent.keys.size() > parent.children.size()) {
        open_.back().value->line = parent.keys.back()->line;
      }
    }
    Close();
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override {
    if (tag.size() > 1 && tag.starts_with('!')) {
      Refuse(mark.line + 1, fmt::format("`{}` reads as a YAML tag; put the value in quotes", tag));
    }
    if (!simdjson::validate_utf8(text)) Refuse(mark.line + 1, "not UTF-8; save the file as UTF-8");
    Open(Kind::kScalar, mark, anchor).text = text;
    Close();
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) Refuse(mark.line + 1, "an alias stands inside its own anchor");
    // An alias to a long text costs as much as the text, once it is read.
    Count(found->second.second, mark);
    Attach(found->second.first);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value style) override {
    Open(Kind::kList, mark, anchor).flow = style == YAML::EmitterStyle::Flow;
  }
  void OnSequenceEnd() override { Close(); }

  void OnMapStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value style) override {
    Open(Kind::kMap, mark, anchor).flow = style == YAML::EmitterStyle::Flow;
  }
  void OnMapEnd() override {
    SettleKeys(*open_.back().value);
    Close();
  }

 private:
  static constexpr size_t kTextBytesPerValue = 64;

  struct Unfinished {
    std::shared_ptr<Value> value;
    YAML::anchor_t anchor;
    size_t values_before;
  };

  void Count(size_t values, const YAML::Mark& mark) {
    values_ += values;
    if (values_ > kMaxValues) {
      Refuse(mark.line + 1, fmt::format("more than {} values, aliases included", kMaxValues));
    }
  }

  Value& Open(Kind kind, const YAML::Mark& mark, YAML::anchor_t anchor) {
    if (open_.size() > kMaxDepth) {
      Refuse(mark.line + 1, fmt::format("nested more than {} deep", kMaxDepth));
    }
    const size_t offset = first_offset_ + std::max(mark.pos, 0);
    open_.push_back({std::make_shared<Value>(Value{kind, mark.line + 1, offset}), anchor, values_});
    Count(1, mark);
    return *open_.back().value;
  }

  void Close() {
    const Unfinished done = std::move(open_.back());
    open_.pop_back();
    values_ += done.value->text.size() / kTextBytesPerValue;
    if (done.anchor != YAML::NullAnchor) {
      anchors_[done.anchor] = {done.value, values_ - done.values_before};
    }
    Attach(done.value);
  }

  void Attach(const ValuePtr& value) {
    if (open_.empty()) {
      if (root_->kind == Kind::kNull) {
        root_ = value;
      } else if (value->kind != Kind::kNull) {
        Refuse(value->line, "a second document starts here; the file may hold only one");
      }
      return;
    }
    Value& parent = *open_.back().value;
    if (parent.kind == Kind::kList || parent.keys.size() > parent.children.size()) {
      parent.children.push_back(value);
    } else if (value->kind == Kind::kScalar) {
      parent.keys.push_back(value);
    } else {
      Refuse(value->line, "a key must be text");
    }
  }

  size_t first_offset_;
  size_t values_ = 0;
  std::vector<Unfinished> open_;
  // Each anchor's value, and how many values that holds.
  std::map<YAML::anchor_t, std::pair<ValuePtr, size_t>> anchors_;
  ValuePtr root_ = std::make_shared<Value>();
};

std::string Explain(const YAML::Exception& error, std::string_view text) {
  // Since 0.8, yaml-cpp adds the anchor's name.
  if (error.msg.starts_with(YAML::ErrorMsg::UNKNOWN_ANCHOR) ||
      error.msg == YAML::ErrorMsg::ALIAS_NOT_FOUND) {
    return "a value that starts with * reads as an alias; put it in quotes";
  }
  const std::pair<std::string_view, const char*> kHints[] = {
      {"\n\t", " (YAML is indented with spaces, not tabs)"},
      {"\u00A0", " (the file has a no-break space; type a plain one)"},
      {"```", " (take out the ``` lines)"},
  };
  for (const auto& [sign, hint] : kHints) {
    if (text.find(sign) != std::string_view::npos) return Printable(error.msg) + hint;
  }
  return Printable(error.msg);
}

}  // namespace

absl::StatusOr<Node> Parse(std::string_view text, std::string_view file) {
  if (text.size() > kMaxBytes) return Invalid("{}: larger than {} MiB", file, kMaxBytes >> 20);
  TreeBuilder builder(text.size() - WithoutByteOrderMark(text).size());
  try {
    std::string lines(text);
    // yaml-cpp takes a lone CR for no line end, so a first comment would swallow the whole file.
    if (lines.find('\n') == std::string::npos) std::ranges::replace(lines, '\r', '\n');
    std::istringstream stream(std::move(lines));
    YAML::Parser parser(stream);
    // yaml-cpp finds empty documents without end at a stray comma.
    constexpr int kMaxEmptyDocuments = 16;
    for (int documents = 0; parser.HandleNextDocument(builder); ++documents) {
      if (documents == kMaxEmptyDocuments) return Invalid("{}: a comma outside [] and {{}}", file);
    }
  } catch (const YAML::Exception& error) {
    return Invalid("{}:{}: {}", file, std::max(error.mark.line, 0) + 1, Explain(error, text));
  }
  return Node(builder.root(), std::string(file), "");
}

}  // namespace secateur::yaml
