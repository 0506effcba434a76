#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include <absl/status/statusor.h>
#include <boost/json/value.hpp>

#include "common/base/hash.h"

// Forgiving access to parsed JSON: what is absent or of another type reads as null or empty.
namespace secateur::standin {

using Json = boost::json::value;
using Object = boost::json::object;
using Array = boost::json::array;

// As providers parse: a lone surrogate is a replacement character, and no number is out of range.
absl::StatusOr<Json> Parse(std::string_view text, boost::json::storage_ptr storage = {});
std::string Print(const Json& value);

const Json& At(const Json& value, std::string_view key);
template <typename... Keys>
const Json& At(const Json& value, std::string_view key, std::string_view next, Keys... rest) {
  return At(At(value, key), next, rest...);
}

bool Has(const Json& value, std::string_view key);
bool IsTrue(const Json& value);
std::string_view Text(const Json& value);
std::span<const Json> Items(const Json& value);

// Whether `key` only tells the cache where to stop, and so is no part of the prompt.
bool IsCacheMarker(std::string_view key);

// Blind to key order and to cache markers.
uint64_t HashJson(const Json& value);

}  // namespace secateur::standin
