#include <map>

#include "cli/connect/settings/parsers.h"
#include "common/base/text.h"

namespace secateur::connect {
namespace {

class Dotenv : public Settings {
 public:
  explicit Dotenv(std::string text) : text_(std::move(text)) {
    for (size_t at = TextStart(text_); at < text_.size();) at = ReadLine(at);
  }

  std::optional<std::string> Get(const Key& key) const override {
    const auto found = values_.find(key.back());
    return found == values_.end() ? std::nullopt : std::optional<std::string>(found->second);
  }

  std::vector<std::string> Names(const Key& /*key*/) const override { return {}; }

  absl::StatusOr<std::string> With(const Key& key, const std::string& value) const override {
    const auto found = values_.find(key.back());
    const std::string word =
        value.find_first_of(" #'") == std::string::npos ? value : '"' + value + '"';
    if (found == values_.end()) return WithFirstLine(text_, key.back() + "=" + word);
    const size_t begin = Offset(found->second);
    const bool quoted = std::string_view("\"'`").find(text_[begin - 1]) != std::string_view::npos;
    return std::string(text_).replace(begin, found->second.size(), quoted ? value : word);
  }

  std::string Without(const Key& key, size_t /*kept_tables*/) const override {
    const auto found = values_.find(key.back());
    return found == values_.end() ? text_ : WithoutLineAt(text_, Offset(found->second) - 1);
  }

 private:
  size_t Offset(std::string_view part) const { return part.data() - text_.data(); }

  // Returns where the next starts. A quoted value may span lines, and a later value wins.
  size_t ReadLine(size_t at) {
    const std::string_view text = text_;
    size_t end = std::min(text.find_first_of("\r\n", at), text.size());
    const size_t equals = text.substr(0, end).find('=', at);
    if (equals == std::string_view::npos) return end + 1;
    std::string_view name = Trim(text.substr(at, equals - at));
    if (name.starts_with('#')) return end + 1;
    if (name.starts_with("export ")) name = Trim(name.substr(name.find(' ')));

    const size_t begin = std::min(text.find_first_not_of(" \t", equals + 1), end);
    const bool quoted = begin < end && std::string_view("\"'`").find(text[begin]) != text.npos;
    const size_t closer = quoted ? text.find(text[begin], begin + 1) : text.npos;
    if (closer != text.npos) {
      values_[name] = text.substr(begin + 1, closer - begin - 1);
      end = std::min(text.find_first_of("\r\n", closer), text.size());
    } else {
      const std::string_view rest = text.substr(begin, end - begin);
      values_[name] = rest.substr(0, rest.substr(0, rest.find('#')).find_last_not_of(" \t") + 1);
    }
    return end + 1;
  }

  const std::string text_;
  std::map<std::string_view, std::string_view> values_;
};

}  // namespace

std::unique_ptr<Settings> ParseDotenv(std::string text) {
  return std::make_unique<Dotenv>(std::move(text));
}

}  // namespace secateur::connect
