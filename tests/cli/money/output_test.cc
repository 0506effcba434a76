#include <gtest/gtest.h>

#include "cli/output/figures.h"
#include "cli/output/table.h"

namespace secateur::cli {
namespace {

TEST(FiguresTest, ShowsSmallAmountsAndRoundsLargeOnes) {
  const std::pair<int64_t, const char*> kCases[] = {{0, "$0.00"},
                                                    {42, "$0.000042"},
                                                    {117'400, "$0.117"},
                                                    {999'600, "$1.00"},
                                                    {-1'234'567'890, "-$1,234.57"},
                                                    {INT64_MIN, "-$9,223,372,036,854.78"}};
  for (const auto& [micros, text] : kCases) EXPECT_EQ(Dollars(micros), text);
  EXPECT_EQ(ExactDollars(-5), "-0.000005");
  EXPECT_EQ(Abbreviated(999), "999");
  EXPECT_EQ(Abbreviated(24'660), "24.7k");
  EXPECT_EQ(Abbreviated(999'960), "1.0M");
}

TEST(TableTest, CellsStayText) {
  Table table({{"NAME"}, {"N", Table::kNumber}});
  table.AddRow({"=1+1,\"x\"", "-2.5"});
  table.AddRow({"é\x1b", "-A1"});
  EXPECT_EQ(table.Text(), "NAME         N\n=1+1,\"x\"  -2.5\né\\x1b      -A1\n");
}

}  // namespace
}  // namespace secateur::cli
