#include "common/system/files.h"

#include <filesystem>

#include "tests/support/paths.h"
#include "tests/support/status.h"

namespace secateur {
namespace {

namespace fs = std::filesystem;

TEST(WriteFileTest, ANewFileIsPrivate) {
  const testing::TempFolder folder;
  ASSERT_OK(WriteFile(folder.Path("key"), "secret"));
  EXPECT_EQ(fs::status(folder.Path("key")).permissions(), fs::perms(0600));
}

TEST(WriteFileTest, KeepsALinkAndTheMode) {
  const testing::TempFolder folder;
  const std::string target = folder.Write("target", "old");
  fs::permissions(target, fs::perms(0644));
  fs::create_symlink(target, folder.Path("link"));
  ASSERT_OK(WriteFile(folder.Path("link"), "new"));
  EXPECT_TRUE(fs::is_symlink(folder.Path("link")));
  EXPECT_EQ(testing::Contents(target), "new");
  EXPECT_EQ(fs::status(target).permissions(), fs::perms(0644));
}

TEST(ReadFileTest, NamesAMissingFile) {
  const absl::Status status = ReadFile("no/such/file").status();
  EXPECT_TRUE(absl::IsNotFound(status));
  EXPECT_EQ(Message(status), "no/such/file: No such file or directory");
}

}  // namespace
}  // namespace secateur
