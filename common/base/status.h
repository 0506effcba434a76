#pragma once

#include <string>
#include <string_view>
#include <utility>

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <fmt/format.h>

#define RETURN_IF_ERROR(expression)                                         \
  do {                                                                      \
    if (absl::Status failure = (expression); !failure.ok()) return failure; \
  } while (false)

#define SECATEUR_PASTE_TOKENS(a, b) a##b
#define SECATEUR_PASTE(a, b) SECATEUR_PASTE_TOKENS(a, b)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define ASSIGN_OR_RETURN(target, expression)                                                      \
  auto SECATEUR_PASTE(result_, __LINE__) = (expression);                                          \
  if (!SECATEUR_PASTE(result_, __LINE__).ok()) return SECATEUR_PASTE(result_, __LINE__).status(); \
  target = *std::move(SECATEUR_PASTE(result_, __LINE__))
// NOLINTEND(bugprone-macro-parentheses)

namespace secateur {

// Debian's Abseil has a string_view of its own, so its text does not convert to the standard's.
inline std::string_view Message(const absl::Status& status) {
  return {status.message().data(), status.message().size()};
}

// The same failure, as "`context`: cause". OK stays OK.
inline absl::Status Within(std::string_view context, const absl::Status& status) {
  if (status.ok()) return status;
  return {status.code(), fmt::format("{}: {}", context, Message(status))};
}

template <typename... Args>
absl::Status Invalid(fmt::format_string<Args...> format, Args&&... args) {
  return absl::InvalidArgumentError(fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace secateur
