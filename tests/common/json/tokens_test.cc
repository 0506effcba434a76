#include "common/json/tokens.h"

#include <random>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "common/base/utf8.h"
#include "common/json/escapes.h"

namespace secateur::json {
namespace {

// The same job, a byte at a time. Outside a string, a backslash is part of a word that the grammar
// will refuse; the texts here have none.
std::vector<uint32_t> PlainStarts(std::string_view text) {
  std::vector<uint32_t> starts;
  bool in_string = false;
  bool in_word = false;
  for (uint32_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (in_string) {
      if (c == '\\' && ReadEscape(text.substr(at++)) == Escape::kInvalid) return {};
      if (static_cast<unsigned char>(c) < ' ') return {};
      in_string = c != '"';
      continue;
    }
    const bool is_mark = std::string_view("{}[],:\"").find(c) != std::string_view::npos;
    const bool is_word = !is_mark && std::string_view(" \n\r\t").find(c) == std::string_view::npos;
    if (is_mark || (is_word && !in_word)) starts.push_back(at);
    in_string = c == '"';
    in_word = is_word;
  }
  return in_string || CoercedToUtf8(text) != text ? std::vector<uint32_t>() : starts;
}

std::string RandomText(std::mt19937_64& random) {
  const auto pick = [&](std::initializer_list<const char*> all) {
    return all.begin()[random() % all.size()];
  };
  std::string text;
  for (uint64_t tokens = random() % 30; tokens > 0; --tokens) {
    text += pick({"{", "}", "[", "]", ",", ":", " ", "\n\t", "true", "-1.5", "é", "\x01"});
    if (random() % 3 != 0) continue;
    text += '"';
    for (uint64_t pieces = random() % 50; pieces > 0; --pieces) {
      text += random() % 400 == 0 ? pick({"\n", "\\x", "\\u12g", "\xFF", "\x1F"})
                                  : pick({"a", "long words, {and}: ", "\\\\", "\\\\", "\\\"", "\\n",
                                          "\\/", "\\ud83d", "—", "\x7F"});
    }
    text += '"';
  }
  return random() % 10 == 0 ? text.substr(0, random() % (text.size() + 1)) : text;
}

TEST(TokensTest, EveryInstructionSetAgreesWithAPlainLoop) {
  constexpr int kTexts = 5000;
  std::mt19937_64 random(1);
  int valid = 0;
  for (int i = 0; i < kTexts; ++i) {
    const std::string text = RandomText(random);
    const std::vector<uint32_t> expected = PlainStarts(text);
    valid += expected.empty() ? 0 : 1;
    for (const TokenFinder find : TokenFinders()) {
      std::vector<uint32_t> starts(text.size() + kSpareStarts);
      starts.resize(find(text, starts.data()).count);
      ASSERT_EQ(starts, expected) << text;
    }
  }
  EXPECT_GT(valid, kTexts / 2);
  EXPECT_LT(valid, kTexts * 9 / 10);
}

}  // namespace
}  // namespace secateur::json
