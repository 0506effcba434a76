#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "common/base/status.h"

#define ASSERT_OK(expression) ASSERT_EQ(::secateur::testing::StatusOf(expression), absl::OkStatus())
#define EXPECT_OK(expression) EXPECT_EQ(::secateur::testing::StatusOf(expression), absl::OkStatus())

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define ASSERT_OK_AND_ASSIGN(target, expression)         \
  auto SECATEUR_PASTE(result_, __LINE__) = (expression); \
  ASSERT_OK(SECATEUR_PASTE(result_, __LINE__));          \
  target = *std::move(SECATEUR_PASTE(result_, __LINE__))
// NOLINTEND(bugprone-macro-parentheses)

namespace secateur::testing {

inline absl::Status StatusOf(absl::Status status) { return status; }

template <typename T>
absl::Status StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

// The failure's message; empty for OK.
template <typename T>
std::string ErrorOf(const T& result) {
  return std::string(StatusOf(result).message());
}

}  // namespace secateur::testing
