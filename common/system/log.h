#pragma once

#include <string_view>
#include <utility>

#include <fmt/format.h>

// The process's log, on standard error. Never pass a prompt, an answer, a key or a query string.
namespace secateur::log {

enum class Level { kInfo, kWarning, kError };

void Write(Level level, std::string_view message);

template <typename... Args>
void Info(fmt::format_string<Args...> format, Args&&... args) {
  Write(Level::kInfo, fmt::format(format, std::forward<Args>(args)...));
}

template <typename... Args>
void Warning(fmt::format_string<Args...> format, Args&&... args) {
  Write(Level::kWarning, fmt::format(format, std::forward<Args>(args)...));
}

template <typename... Args>
void Error(fmt::format_string<Args...> format, Args&&... args) {
  Write(Level::kError, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace secateur::log
