#include <algorithm>
#include <span>

#include <boost/json/stream_parser.hpp>

#include "cli/connect/settings/parsers.h"
#include "common/base/quote.h"
#include "common/base/status.h"
#include "common/base/text.h"
#include "common/json/document.h"

namespace secateur::connect {
namespace {

constexpr std::string_view kSpace = " \t\r\n";

// Spaces take the place of the byte order mark and of comments, so that offsets stay.
std::string WithoutComments(std::string text) {
  const auto blank = [&](size_t begin, size_t end) {
    end = std::min(end, text.size());
    for (size_t i = begin; i < end; ++i) text[i] = text[i] == '\n' ? '\n' : ' ';
    return end;
  };
  bool in_string = false;
  for (size_t at = blank(0, TextStart(text)); at < text.size();) {
    if (!in_string && text.compare(at, 2, "//") == 0) {
      at = blank(at, text.find('\n', at));
    } else if (!in_string && text.compare(at, 2, "/*") == 0) {
      at = blank(at, std::min(text.find("*/", at + 2), text.size()) + 2);
    } else {
      in_string ^= text[at] == '"';
      at += in_string && text[at] == '\\' ? 2 : 1;
    }
  }
  return text;
}

std::string WithoutTrailingCommas(std::string text) {
  bool in_string = false;
  for (size_t at = 0; at < text.size(); at += in_string && text[at] == '\\' ? 2 : 1) {
    in_string ^= text[at] == '"';
    if (in_string || text[at] != ',') continue;
    const size_t next = text.find_first_not_of(kSpace, at + 1);
    if (next != std::string::npos && (text[next] == '}' || text[next] == ']')) text[at] = ' ';
  }
  return text;
}

// Our own parser says whether a text is JSON; Boost's says where it is not.
absl::Status Fault(std::string_view text) {
  boost::json::stream_parser parser;
  boost::system::error_code error;
  const size_t read = parser.write(text, error);
  if (!error) parser.finish(error);
  return Invalid("{}: {}", 1 + std::ranges::count(text.substr(0, read), '\n'),
                 error ? "not JSON: " + error.message() : "not a JSON object");
}

std::string Member(std::span<const std::string> key, const std::string& value) {
  return fmt::format("{}: {}", QuoteJson(key.front()),
                     key.size() == 1 ? value : "{" + Member(key.subspan(1), value) + "}");
}

std::optional<std::string> TextOf(json::Value value) {
  if (!value.IsSet() || value.IsObject() || value.IsArray()) return std::nullopt;
  return value.IsString() ? value.String() : std::string(value.Raw());
}

class Json : public Settings {
 public:
  explicit Json(std::string text) : text_(std::move(text)), bare_(WithoutComments(text_)) {
    if (bare_.find_first_not_of(kSpace) == std::string::npos) {
      if (bare_.size() > TextStart(text_) && !text_.ends_with('\n')) text_ += '\n';
      bare_ = WithoutComments(text_ += "{}\n");
    }
    strict_ = WithoutTrailingCommas(bare_);
    root_ = document_.Parse(strict_);
  }

  absl::Status Check() const { return root_.IsObject() ? absl::OkStatus() : Fault(strict_); }

  std::optional<std::string> Get(const Key& key) const override { return TextOf(Find(key)); }

  std::vector<std::string> Items(const Key& key) const override {
    std::vector<std::string> items = Settings::Items(key);
    for (const json::Value item : Find(key).Elements()) items.push_back(TextOf(item).value_or(""));
    return items;
  }

  std::vector<std::string> Names(const Key& key) const override {
    std::vector<std::string> names;
    for (const json::Value member : Find(key).Members()) names.push_back(member.Key().String());
    return names;
  }

  absl::StatusOr<std::string> With(const Key& key, const std::string& value) const override {
    return WithJson(key, QuoteJson(value));
  }

  absl::StatusOr<std::string> WithTrue(const Key& key) const override {
    return WithJson(key, "true");
  }

  std::string Without(const Key& key, size_t kept_tables) const override {
    std::span<const std::string> path = key;
    if (!Find(path)) return text_;
    while (path.size() > kept_tables + 1 && Find(path.first(path.size() - 1)).Size() == 1) {
      path = path.first(path.size() - 1);
    }
    const json::Value value = Find(path);
    const size_t name = Begin(value.Key());
    const size_t end = Begin(value) + value.Raw().size();
    const size_t after = bare_.find_first_not_of(kSpace, end);
    const size_t before = bare_.find_last_not_of(kSpace, name - 1);
    // A line comment before it needs its line end.
    const bool follows_comment = text_.rfind("//", name) + 1 > before + 1;
    const size_t begin = follows_comment ? name : SpaceBefore(name);

    std::string text = text_;
    if (bare_[after] == ',') text.erase(after, 1);
    text.erase(begin, end - begin);
    if (bare_[after] != ',' && bare_[before] == ',') text.erase(before, 1);
    return text;
  }

 private:
  absl::StatusOr<std::string> WithJson(const Key& key, const std::string& value) const {
    std::string text = text_;
    if (const json::Value old = Find(key)) {
      return text.replace(Begin(old), old.Raw().size(), value);
    }
    const size_t depth = TablesAbove(key);
    const json::Value table = Find(std::span(key).first(depth));
    if (!table.IsObject()) return Invalid("`{}` is not an object", key[depth - 1]);
    std::string member = Member(std::span(key).subspan(depth), value);
    if (!table.Members().empty()) {
      // Laid out as the first member is.
      const size_t first = Begin((*table.Members().begin()).Key());
      member = text_.substr(SpaceBefore(first), first - SpaceBefore(first)) + member + ",";
    }
    return text.insert(Begin(table) + 1, member);
  }

  // Of a repeated name the last counts, as it does for the clients.
  json::Value Find(std::span<const std::string> key) const {
    json::Value value = root_;
    std::string scratch;
    for (const std::string& name : key) {
      for (const json::Value member : std::exchange(value, {}).Members()) {
        if (member.Key().String(scratch) == name) value = member;
      }
    }
    return value;
  }

  size_t Begin(json::Value value) const { return value.Raw().data() - strict_.data(); }
  size_t SpaceBefore(size_t at) const { return text_.find_last_not_of(kSpace, at - 1) + 1; }

  // All of one length.
  std::string text_;
  std::string bare_;
  std::string strict_;
  json::Document document_;
  json::Value root_;
};

}  // namespace

std::string AsStrictJson(std::string text) {
  return WithoutTrailingCommas(WithoutComments(std::move(text)));
}

absl::StatusOr<std::unique_ptr<Settings>> ParseJson(std::string text) {
  auto settings = std::make_unique<Json>(std::move(text));
  RETURN_IF_ERROR(settings->Check());
  return settings;
}

}  // namespace secateur::connect
