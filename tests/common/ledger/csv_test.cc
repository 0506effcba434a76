#include "common/ledger/csv.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace secateur::ledger {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

TEST(UsageCsvTest, NamesStayTextAndMoneyIsInDollars) {
  v1::UsageAnswer answer;
  answer.set_group("label:team");
  v1::Counts& bucket = *answer.add_buckets();
  bucket.set_start("2027-01-01T00:00:00Z");
  bucket.set_group("=1+1,\"x\"");
  bucket.set_requests(7);
  bucket.set_cost_micros(1'500'000);
  bucket.set_net_micros(-5);
  const std::string csv = UsageCsv(answer);
  EXPECT_THAT(csv, StartsWith("start,label:team,requests,errors,pruned_requests,"));
  EXPECT_THAT(csv, HasSubstr(",output_tokens,cost_usd,avoided_usd,rewarm_usd,net_usd,"));
  EXPECT_THAT(csv, HasSubstr("\r\n2027-01-01T00:00:00Z,\"'=1+1,\"\"x\"\"\",7,0,"));
  EXPECT_THAT(csv, HasSubstr(",1.500000,0.000000,0.000000,-0.000005,"));
}

}  // namespace
}  // namespace secateur::ledger
