#include "demo/standin/json.h"

#include <bit>
#include <charconv>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "common/base/status.h"

namespace secateur::standin {
namespace {

constexpr size_t kEscapeSize = 6;

// 0 unless a \uXXXX escape starts at `at`.
unsigned EscapedUnit(std::string_view text, size_t at) {
  unsigned unit = 0;
  if (at + kEscapeSize <= text.size() && text.substr(at, 2) == "\\u") {
    std::from_chars(&text[at + 2], text.data() + at + kEscapeSize, unit, 16);
  }
  return unit;
}

std::string WithoutLoneSurrogates(std::string text) {
  for (size_t at = text.find('\\'); at != std::string::npos; at = text.find('\\', at + 2)) {
    const unsigned unit = EscapedUnit(text, at);
    if (unit < 0xD800 || unit > 0xDFFF) continue;
    const unsigned next = EscapedUnit(text, at + kEscapeSize);
    if (unit < 0xDC00 && next >= 0xDC00 && next <= 0xDFFF) {
      at += kEscapeSize;
    } else {
      text.replace(at, kEscapeSize, "\\ufffd");
    }
  }
  return text;
}

}  // namespace

absl::StatusOr<Json> Parse(std::string_view text, boost::json::storage_ptr storage) {
  boost::json::parse_options options;
  options.max_depth = 1024;
  boost::system::error_code error;
  Json value = boost::json::parse(text, error, storage, options);
  if (error) {
    value = boost::json::parse(WithoutLoneSurrogates(std::string(text)), error, std::move(storage),
                               options);
  }
  if (error) return Invalid("not valid JSON: {}", error.message());
  return absl::StatusOr<Json>(absl::in_place, std::move(value));
}

std::string Print(const Json& value) { return boost::json::serialize(value); }

const Json& At(const Json& value, std::string_view key) {
  static const Json kNull;
  const Json* found = value.is_object() ? value.get_object().if_contains(key) : nullptr;
  return found != nullptr ? *found : kNull;
}

bool Has(const Json& value, std::string_view key) { return !At(value, key).is_null(); }

bool IsTrue(const Json& value) { return value.is_bool() && value.get_bool(); }

std::string_view Text(const Json& value) {
  return value.is_string() ? std::string_view(value.get_string()) : std::string_view();
}

std::span<const Json> Items(const Json& value) {
  if (!value.is_array()) return {};
  return {value.get_array().data(), value.get_array().size()};
}

bool IsCacheMarker(std::string_view key) {
  return key == "cache_control" || key == "prompt_cache_breakpoint";
}

uint64_t HashJson(const Json& value) {
  auto hash = static_cast<uint64_t>(value.kind());
  switch (value.kind()) {
    case boost::json::kind::string:
      return Hash(value.get_string());
    case boost::json::kind::array:
      for (const Json& item : value.get_array()) hash = Mix(hash, HashJson(item));
      return hash;
    case boost::json::kind::object:
      for (const auto& member : value.get_object()) {
        if (IsCacheMarker(member.key())) continue;
        hash += Mix(Hash(member.key()), HashJson(member.value()));
      }
      return hash;
    case boost::json::kind::bool_:
      return Mix(hash, value.get_bool());
    case boost::json::kind::null:
      return hash;
    default:
      return Mix(0, std::bit_cast<uint64_t>(value.to_number<double>()));
  }
}

}  // namespace secateur::standin
