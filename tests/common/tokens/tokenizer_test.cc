#include "common/tokens/tokenizer.h"

#include <gtest/gtest.h>

#include "tests/support/tokens/tokenizers.h"

namespace secateur::tokens {
namespace {

TEST(TokenizerTest, CountsAsJsTiktokenDoes) {
  const struct {
    std::string text;
    int64_t o200k, cl100k, p50k;
  } kCases[] = {
      {"", 0, 0, 0},
      {"They'RE here, aren't they?", 8, 8, 9},
      {R"({"name":"mcp__notion__API-post-search","required":["a"]})", 18, 17, 20},
      {"^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}$", 28, 28, 37},
      {"  indented\r\n\n\tcode()   \n 1234567", 11, 11, 13},
      {"Größe 日本語のテキスト 👩\u200d👩\u200d👧 привет", 17, 25, 32},
      {"<|endoftext|>", 7, 7, 7},
      {std::string(3001, 'a'), 376, 376, 751},
      {std::string(999, ' ') + "x", 10, 10, 63},
  };
  for (const auto& c : kCases) {
    SCOPED_TRACE(c.text);
    EXPECT_EQ(O200k().Count(c.text), c.o200k);
    EXPECT_EQ(testing::Cl100k().Count(c.text), c.cl100k);
    EXPECT_EQ(testing::P50k().Count(c.text), c.p50k);
  }
}

TEST(TokenizerTest, CountsEachByteThatIsNotUtf8) {
  EXPECT_EQ(O200k().Count("hello\xFF\xED\xA0\xBD world\xE2"), 7);
}

TEST(TokenizerTest, CountsAnEndlessWordInParts) {
  EXPECT_EQ(O200k().Count(std::string(1 << 20, 'a')), (1 << 20) / 8);
}

}  // namespace
}  // namespace secateur::tokens
