#include <random>

#include "common/codec/decoder.h"
#include "common/codec/encoder.h"
#include "tests/support/status.h"

namespace secateur::codec {
namespace {

using namespace std::string_view_literals;

constexpr size_t kPlenty = 1 << 30;

Decoder::Sink AppendTo(std::string& text) {
  return [&text](std::string_view piece) {
    text += piece;
    return absl::OkStatus();
  };
}

std::string Prose(size_t size) {
  std::mt19937 random(size);
  std::string text;
  while (text.size() < size) text += std::to_string(random() % 1000) + " ";
  return text.substr(0, size);
}

class CodecTest : public ::testing::TestWithParam<Coding> {};

TEST_P(CodecTest, RoundTripsWhereverTheInputIsCut) {
  for (const size_t size : {0, 1, 32 << 10, (32 << 10) + 1, 300'000}) {
    const std::string text = Prose(size);
    const std::string coded = Encode(GetParam(), text);
    for (const size_t step : {size_t{size > 1000 ? 997U : 1U}, coded.size()}) {
      const auto decoder = Decoder::Create(GetParam(), kPlenty);
      std::string decoded;
      for (size_t at = 0; at < coded.size(); at += step) {
        ASSERT_OK(decoder->Feed(coded.substr(at, step), AppendTo(decoded)));
      }
      EXPECT_TRUE(decoder->complete());
      EXPECT_TRUE(decoded == text) << size;
    }
  }
}

TEST_P(CodecTest, YieldsEachFlushedPieceAtOnce) {
  const auto encoder = Encoder::Create(GetParam());
  const auto decoder = Decoder::Create(GetParam(), kPlenty);
  for (const std::string& event : {Prose(40), Prose(100'000), Prose(7)}) {
    std::string coded;
    std::string decoded;
    encoder->Write(event, Encoder::Then::kFlush, coded);
    ASSERT_OK(decoder->Feed(coded, AppendTo(decoded)));
    EXPECT_TRUE(decoded == event);
    EXPECT_FALSE(decoder->complete());
  }
}

TEST_P(CodecTest, StopsAtItsLimit) {
  const std::string bomb = Encode(GetParam(), std::string(1 << 20, 'a'));
  EXPECT_OK(Decode(GetParam(), bomb, 1 << 20));
  EXPECT_TRUE(absl::IsResourceExhausted(Decode(GetParam(), bomb, (1 << 20) - 1).status()));
}

TEST_P(CodecTest, RefusesWhatIsCutShortCorruptOrFollowedByJunk) {
  const std::string coded = Encode(GetParam(), Prose(5000));
  for (const std::string& bad :
       {coded.substr(0, coded.size() - 1), std::string(50, '\xff'), coded + "junk junk"}) {
    EXPECT_TRUE(absl::IsDataLoss(Decode(GetParam(), bad, kPlenty).status()));
  }
}

INSTANTIATE_TEST_SUITE_P(Each, CodecTest,
                         ::testing::Values(Coding::kGzip, Coding::kDeflate, Coding::kBrotli,
                                           Coding::kZstd));

TEST(DecodeTest, ReadsGzipsOwnOutputMemberAfterMember) {
  const std::string member(
      "\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\x03\xcb\xc8\x04\x00\xac\x2a\x93\xd8\x02\x00\x00\x00"sv);
  EXPECT_EQ(Decode(Coding::kGzip, member + member, kPlenty).value(), "hihi");
}

TEST(ParseCodingTest, KnowsOneCodingInAnyCase) {
  EXPECT_EQ(ParseCoding(""), Coding::kIdentity);
  EXPECT_EQ(ParseCoding(" GZip"), Coding::kGzip);
  EXPECT_EQ(ParseCoding("br"), Coding::kBrotli);
  EXPECT_EQ(ParseCoding("gzip, br"), std::nullopt);
}

}  // namespace
}  // namespace secateur::codec
