#include "common/protos/protojson.h"

#include "secateur/v1/admin_access.pb.h"
#include "tests/support/proto.h"
#include "tests/support/status.h"

namespace secateur {
namespace {

TEST(ProtoJsonTest, CountsAreNumbersZerosArePresentAndItReadsBack) {
  const auto token = testing::FromText<v1::Token>(R"pb(
    name: "a\"\n\303\251"
    labels { key: "z" value: "1" }
    labels { key: "a" value: "2" }
    create_time { seconds: 86400 }
    max_uses: 9007199254740993
  )pb");
  const std::string json = ToJson(token);
  EXPECT_EQ(
      json,
      R"({"id":"","name":"a\"\né","role":"ROLE_UNSPECIFIED","labels":{"a":"2","z":"1"},)"
      R"("creator":"","createTime":"1970-01-02T00:00:00Z","maxUses":9007199254740993,"uses":0,)"
      R"("hosts":"","signedOn":false})");
  v1::Token read;
  ASSERT_OK(FromJson(json, read));
  EXPECT_EQ(read.DebugString(), token.DebugString());
  EXPECT_EQ(ToJson(v1::ListTokensResponse()), R"({"tokens":[]})");
}

TEST(ProtoJsonTest, AnUnknownKeyOrEndlessNestingIsAnError) {
  v1::Token token;
  EXPECT_THAT(testing::ErrorOf(FromJson(R"({"nmae":"x"})", token)), ::testing::HasSubstr("nmae"));
  EXPECT_FALSE(FromJson(R"({"labels":)" + std::string(100'000, '['), token).ok());
}

}  // namespace
}  // namespace secateur
