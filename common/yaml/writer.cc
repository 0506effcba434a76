#include "common/yaml/writer.h"

#include <algorithm>
#include <array>

#include <absl/strings/ascii.h>
#include <yaml-cpp/emitter.h>

#include "common/base/text.h"

namespace secateur::yaml {
namespace {

bool IsPlainWord(std::string_view text) {
  constexpr std::array<std::string_view, 9> kKeywords = {"null", "true", "false", "yes", "no",
                                                         "on",   "off",  "y",     "n"};
  const auto is_word_character = [](char c) {
    return absl::ascii_isalnum(c) || c == '_' || c == '-' || c == '.' || c == '/';
  };
  return !text.empty() && (absl::ascii_isalpha(text[0]) || text[0] == '/') &&
         std::ranges::all_of(text, is_word_character) &&
         std::ranges::find(kKeywords, Lowercase(text)) == kKeywords.end();
}

}  // namespace

Writer::Writer() : emitter_(std::make_unique<YAML::Emitter>()) {}
Writer::~Writer() = default;

Writer& Writer::BeginMap() {
  *emitter_ << YAML::BeginMap;
  return *this;
}

Writer& Writer::EndMap() {
  *emitter_ << YAML::EndMap;
  return *this;
}

Writer& Writer::BeginList() {
  *emitter_ << YAML::BeginSeq;
  return *this;
}

Writer& Writer::EndList() {
  *emitter_ << YAML::EndSeq;
  return *this;
}

Writer& Writer::Key(std::string_view key) { return String(key); }

Writer& Writer::String(std::string_view text) {
  if (!IsPlainWord(text)) *emitter_ << YAML::DoubleQuoted;
  return Literal(text);
}

Writer& Writer::Strings(const std::vector<std::string>& texts) {
  constexpr size_t kMaxOnOneLine = 72;
  if (Join(texts).size() <= kMaxOnOneLine) *emitter_ << YAML::Flow;
  BeginList();
  for (const std::string& text : texts) String(text);
  return EndList();
}

Writer& Writer::Literal(std::string_view text) {
  *emitter_ << std::string(text);
  return *this;
}

std::string Writer::Text() const { return std::string(emitter_->c_str()) + "\n"; }

std::string Quote(std::string_view text) { return std::string(Trim(Writer().String(text).Text())); }

}  // namespace secateur::yaml
