#pragma once

#include "cli/connect/settings/syntax.h"

namespace secateur::connect {

// An error's message starts with the line's number and a colon.
absl::StatusOr<std::unique_ptr<Settings>> ParseJson(std::string text);
absl::StatusOr<std::unique_ptr<Settings>> ParseToml(std::string text);
std::unique_ptr<Settings> ParseDotenv(std::string text);

// Where the first line starts: after a byte order mark.
size_t TextStart(std::string_view text);
// As its lines have it.
std::string_view LineEnd(std::string_view text);
// `text` with `line` before its first, ended as its other lines are.
std::string WithFirstLine(std::string text, std::string_view line);
// `text` without the line that holds the byte at `offset`.
std::string WithoutLineAt(std::string text, size_t offset);

}  // namespace secateur::connect
