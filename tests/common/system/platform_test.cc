#include "common/system/platform.h"

#include <cerrno>
#include <cstdlib>
#include <utility>

#include <fcntl.h>
#include <gtest/gtest.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/system/portable.h"
#include "tests/support/paths.h"

namespace secateur {
namespace {

struct Calls {
  const char* name;
  decltype(&platform::OpenSocket) open;
  decltype(&platform::AcceptSocket) accept;
  decltype(&platform::OwnerOfSocket) owner;
  decltype(&platform::FindLast) find_last;
};

void PrintTo(const Calls& calls, std::ostream* out) { *out << calls.name; }

bool BecomesReadable(int descriptor, int milliseconds = 60'000) {
  pollfd watched{.fd = descriptor, .events = POLLIN};
  return poll(&watched, 1, milliseconds) == 1;
}

// A connection on loopback.
class PlatformTest : public ::testing::TestWithParam<Calls> {
 protected:
  void SetUp() override {
    sockaddr_in address{.sin_family = AF_INET};
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    auto* const generic = reinterpret_cast<sockaddr*>(&address);
    ASSERT_EQ(bind(listening_, generic, sizeof(address)), 0);
    ASSERT_EQ(listen(listening_, 1), 0);
    address.sin_port = htons(PortOf(listening_));
    ASSERT_TRUE(connect(client_, generic, sizeof(address)) == 0 || errno == EINPROGRESS);
    ASSERT_TRUE(BecomesReadable(listening_));
    accepted_ = GetParam().accept(listening_);
  }

  ~PlatformTest() override {
    for (const int descriptor : {listening_, client_, accepted_}) close(descriptor);
  }

  static uint16_t PortOf(int descriptor) {
    sockaddr_in address{};
    socklen_t size = sizeof(address);
    getsockname(descriptor, reinterpret_cast<sockaddr*>(&address), &size);
    return ntohs(address.sin_port);
  }

  const int listening_ = GetParam().open(AF_INET);
  int client_ = GetParam().open(AF_INET);
  int accepted_ = -1;
};

TEST_P(PlatformTest, SocketsNeitherBlockNorPassToAChild) {
  for (const int descriptor : {client_, accepted_}) {
    EXPECT_EQ(fcntl(descriptor, F_GETFL) & O_NONBLOCK, O_NONBLOCK);
    EXPECT_EQ(fcntl(descriptor, F_GETFD), FD_CLOEXEC);
  }
  ASSERT_EQ(write(client_, "12345", 5), 5);
  ASSERT_TRUE(BecomesReadable(accepted_));
  EXPECT_EQ(platform::ReceivedBytes(accepted_), 5U);
}

TEST_P(PlatformTest, KnowsWhoseASocketIsUntilItIsClosed) {
  if (access("/usr/bin/lsof", X_OK) != 0 && access("/usr/sbin/lsof", X_OK) != 0) {
    GTEST_SKIP() << "lsof is not installed";
  }
  const uint16_t from = PortOf(client_);
  const uint16_t to = PortOf(listening_);
  EXPECT_EQ(GetParam().owner(to, 0), geteuid());
  EXPECT_EQ(GetParam().owner(from, to), geteuid());
  EXPECT_EQ(GetParam().owner(from, 1), std::nullopt);
  close(std::exchange(client_, -1));
  EXPECT_EQ(GetParam().owner(from, to), std::nullopt);
}

TEST_P(PlatformTest, FindsTheLastByte) {
  EXPECT_EQ(GetParam().find_last("a,b,c", ','), 3U);
  EXPECT_EQ(GetParam().find_last("abc", ','), std::string_view::npos);
}

INSTANTIATE_TEST_SUITE_P(
    Twins, PlatformTest,
    ::testing::Values(Calls{"Native", platform::OpenSocket, platform::AcceptSocket,
                            platform::OwnerOfSocket, platform::FindLast},
                      Calls{"Portable", portable::OpenSocket, portable::AcceptSocket,
                            portable::OwnerOfSocket, portable::FindLast}),
    ::testing::PrintToStringParamName());

TEST(LaunchdTest, SocketsComeInTheOrderOfTheirNamesUpToOneThatIsNotHeld) {
  const auto activate = [](const char* name, int** sockets, size_t* count) {
    if (name[0] == 'X') return ENOENT;
    *sockets = static_cast<int*>(std::malloc(sizeof(int)));
    **sockets = name[0] == 'P' ? 7 : 5;
    *count = 1;
    return 0;
  };
  EXPECT_EQ(portable::LaunchdSockets({"Proxy", "Api"}, activate), (std::vector{7, 5}));
  EXPECT_EQ(portable::LaunchdSockets({"X", "Api"}, activate), std::vector<int>());
}

TEST(WatchFoldersTest, TellsOfASavedFile) {
  const testing::TempFolder folder;
  EXPECT_EQ(platform::WatchFolders({folder.Path("absent")}), -1);
  const int events = platform::WatchFolders({folder.path()});
  if (events < 0) GTEST_SKIP() << "this system tells of no change";
  EXPECT_FALSE(BecomesReadable(events, 0));
  folder.Write("file", "text");
  EXPECT_TRUE(BecomesReadable(events));
  close(events);
}

}  // namespace
}  // namespace secateur
