#include "common/base/secret_buffer.h"

#include <cstdint>
#include <fstream>
#include <stdexcept>
#include <string>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace secateur {
namespace {

// Linux's flags for the mapping that holds `address`; empty if there is none.
std::string FlagsAt(const void* address) {
  const auto place = reinterpret_cast<uintptr_t>(address);
  std::ifstream maps("/proc/self/smaps");
  bool inside = false;
  for (std::string line; std::getline(maps, line);) {
    if (line.starts_with("VmFlags:") && inside) return line;
    const size_t dash = line.find('-');
    if (dash == std::string::npos || dash > line.find(' ')) continue;
    inside = std::stoull(line, nullptr, 16) <= place &&
             place < std::stoull(line.substr(dash + 1), nullptr, 16);
  }
  return "";
}

TEST(SecretBufferTest, HoldsCopiesInOrderUpToItsSize) {
  SecretBuffer buffer(10);
  const std::string_view key = buffer.Append("key");
  EXPECT_EQ(buffer.Append("prompt").data(), key.data() + key.size());
  EXPECT_EQ(key, "key");
  EXPECT_THROW(buffer.Append(std::string(buffer.footprint(), 'x')), std::length_error);
}

TEST(SecretBufferTest, ItsPagesAreOverwrittenBeforeAnotherBufferGetsThem) {
  const std::string secret(100'000, 'k');
  const char* const pages = SecretBuffer(secret.size()).Append(secret).data();
  SecretBuffer next(secret.size() + 1000);
  ASSERT_EQ(next.Append("").data(), pages);
  EXPECT_EQ(std::string_view(pages, secret.size()).find('k'), std::string_view::npos);
}

TEST(SecretBufferTest, StaysOutOfCoreDumps) {
  SecretBuffer buffer(10);
  const std::string flags = FlagsAt(buffer.Append("key").data());
  if (flags.empty()) GTEST_SKIP() << "this system does not list a process's mappings";
  EXPECT_THAT(flags, ::testing::HasSubstr(" dd"));
}

}  // namespace
}  // namespace secateur
