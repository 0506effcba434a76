#include "common/ledger/sums.h"

#include <array>
#include <random>
#include <string>

#include <gtest/gtest.h>

namespace secateur::ledger {
namespace {

std::string Encoded(const Sums& sums) {
  std::array<char, Sums::kMaxBytes> bytes{};
  return {bytes.data(), sums.Encode(bytes.data())};
}

TEST(SumsTest, AgreesWithProtobufAndWithAddingCounts) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 300; ++round) {
    v1::Counts expected;
    Sums from_messages;
    Sums from_bytes;
    for (int row = 0; row < 3; ++row) {
      v1::Counts counts;
      counts.set_group("a field that is no column");
      for (const Column& column : Columns()) {
        const int64_t figure = static_cast<int64_t>(random()) >> random() % 64;
        if (round == 0 || random() % 4 == 0) (counts.*column.set)(figure);
      }
      Add(counts, expected);
      from_messages.Add(Sums(counts));
      ASSERT_TRUE(from_bytes.AddEncoded(counts.SerializeAsString()));
    }
    v1::Counts added;
    from_bytes.AddTo(added);
    ASSERT_EQ(added.DebugString(), expected.DebugString());
    ClearDerived(expected);
    ASSERT_EQ(Encoded(from_messages), expected.SerializeAsString());
  }
}

TEST(SumsTest, ForgetsWhatWasClearedAndCancelsItsOpposite) {
  Sums sums;
  sums.Add(0, 5);
  sums.Clear();
  sums.Add(0, 7);
  Sums opposite;
  opposite.SetToOpposite(sums);
  EXPECT_EQ(Encoded(sums), "\x18\x07");
  sums.Add(opposite);
  EXPECT_EQ(Encoded(sums), "");
}

TEST(SumsTest, RefusesDamagedBytes) {
  for (const char* bytes : {"\x18", "\x18\x80", "\x12\x05x", "\x1d\x01\x01\x01\x01",
                            "\x18\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"}) {
    EXPECT_FALSE(Sums().AddEncoded(bytes));
  }
}

}  // namespace
}  // namespace secateur::ledger
