#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

// Reads the YAML that people write. Every failure is INVALID_ARGUMENT, worded
// "FILE:LINE: lists[0].mode: cause".
namespace secateur::yaml {

inline constexpr size_t kMaxBytes = 8 << 20;
inline constexpr size_t kMaxDepth = 64;
// Values in a file, an alias counting as all that it stands for.
inline constexpr size_t kMaxValues = 1'000'000;

struct Value;
struct Entry;

// A place in a parsed file. Cheap to copy, immutable, and keeps the file's values alive.
class Node {
 public:
  Node(std::shared_ptr<const Value> value, std::string file, std::string path);

  // The key is missing or has no value.
  bool absent() const;
  bool is_scalar() const;
  bool is_list() const;
  bool is_map() const;

  // A map's value, absent if there is none. Call ExpectKeys first, which checks that this is a map.
  Node operator[](std::string_view key) const;
  // Whether the key is written, with or without a value.
  bool Has(std::string_view key) const;
  // Fails unless this is absent or a map with no other keys, and suggests the nearest.
  absl::Status ExpectKeys(const std::vector<std::string>& known) const;

  // In the file's order. Absent is empty.
  absl::StatusOr<std::vector<Entry>> Entries() const;
  absl::StatusOr<std::vector<Node>> Items() const;
  // A list of scalars; a lone scalar is a list of one.
  absl::StatusOr<std::vector<std::string>> Strings() const;

  // Any scalar as it is written, so a decimal loses nothing. Absent is an error.
  absl::StatusOr<std::string> String() const;
  absl::StatusOr<std::string> StringOr(std::string_view fallback) const;
  // One of the lower-case `choices`, in any letter case. Absent is the first.
  absl::StatusOr<std::string> Choice(const std::vector<std::string>& choices) const;
  absl::StatusOr<int64_t> IntOr(int64_t fallback) const;
  absl::StatusOr<bool> BoolOr(bool fallback) const;

  // A failure at this place.
  absl::Status Error(std::string_view cause) const;
  // `status` as a failure at this place. OK stays OK.
  absl::Status Blame(const absl::Status& status) const;

  // From 1. For a missing key, its map's.
  int line() const;
  // For editing in place: the byte where the value starts, and whether it is in [] or {}.
  size_t offset() const;
  bool is_flow() const;

 private:
  Node Child(std::shared_ptr<const Value> value, std::string_view key) const;

  std::shared_ptr<const Value> value_;
  std::string file_;
  std::string path_;
};

struct Entry {
  std::string key;
  Node key_node;
  Node value;
};

// One document, with `<<` merged; an empty one is absent. `file` is for messages.
absl::StatusOr<Node> Parse(std::string_view text, std::string_view file);

}  // namespace secateur::yaml
