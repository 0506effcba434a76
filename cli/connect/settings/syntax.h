#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

// Clients' settings files, read and changed in place: every byte but the setting's own stays.
namespace secateur::connect {

// From the top of the file down.
using Key = std::vector<std::string>;

// One file's text, parsed.
class Settings {
 public:
  virtual ~Settings() = default;

  // A string, number or truth value, as text. Unset for any other, and if there is no such key.
  virtual std::optional<std::string> Get(const Key& key) const = 0;
  // The same of each item of an array; one such value is an array of one.
  virtual std::vector<std::string> Items(const Key& key) const;
  // The names in the table at `key`.
  virtual std::vector<std::string> Names(const Key& key) const = 0;

  // Each returns the changed text. Without also takes out the tables that it leaves empty, but for
  // the outermost `kept_tables`.
  virtual absl::StatusOr<std::string> With(const Key& key, const std::string& value) const = 0;
  // For JSON alone.
  virtual absl::StatusOr<std::string> WithTrue(const Key& key) const;
  virtual std::string Without(const Key& key, size_t kept_tables) const = 0;

  // How many of the tables above `key` exist.
  size_t TablesAbove(const Key& key) const;
};

// JSON, which may have comments and trailing commas; TOML; or NAME=VALUE lines.
enum class Syntax { kJson, kToml, kDotenv };

// By the name's ending.
Syntax SyntaxOf(std::string_view file);

// `text` may be empty. An error names `file`.
absl::StatusOr<std::unique_ptr<Settings>> ParseSettings(Syntax syntax, std::string text,
                                                        std::string_view file);

// With spaces in the place of a byte order mark, of comments and of trailing commas.
std::string AsStrictJson(std::string text);

}  // namespace secateur::connect
