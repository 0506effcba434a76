#include <filesystem>

#include <gtest/gtest.h>

#include "tests/fuzz/targets/targets.h"
#include "tests/support/paths.h"

namespace secateur::fuzz {
namespace {

TEST(FuzzTest, EverySeedAndPastFindingPasses) {
  for (const Target& target : Targets()) {
    int seeds = 0;
    const std::string folder = testing::SourcePath("tests/fuzz/seeds/").append(target.name);
    for (const auto& file : std::filesystem::directory_iterator(folder)) {
      SCOPED_TRACE(file.path());
      EXPECT_NO_THROW(target.run(testing::Contents(file.path())));
      ++seeds;
    }
    EXPECT_GT(seeds, 0) << target.name;
  }
}

}  // namespace
}  // namespace secateur::fuzz
