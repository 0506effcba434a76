#include "common/system/folder_watch.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/system/platform.h"

namespace secateur {
namespace {

constexpr absl::Duration kBetweenLooks = absl::Seconds(1);
// So that a busy folder costs little.
constexpr absl::Duration kBetweenEvents = absl::Milliseconds(50);

}  // namespace

FolderWatch::FolderWatch(const std::vector<std::string>& folders, std::function<void()> on_change)
    : events_(platform::WatchFolders(folders)) {
  if (events_ < 0 || socketpair(AF_UNIX, SOCK_STREAM, 0, stop_.data()) != 0) {
    worker_.Start(Every(kBetweenLooks, std::move(on_change)));
    return;
  }
  for (const int descriptor : stop_) fcntl(descriptor, F_SETFD, FD_CLOEXEC);
  worker_.Start(Every(kBetweenEvents, [this, on_change = std::move(on_change)] {
    std::array<pollfd, 2> watched{{{events_, POLLIN, 0}, {stop_[1], POLLIN, 0}}};
    poll(watched.data(), watched.size(), -1);
    std::array<char, 4096> events{};
    while (read(events_, events.data(), events.size()) > 0) {
    }
    on_change();
  }));
}

FolderWatch::~FolderWatch() {
  if (stop_[0] >= 0) shutdown(stop_[0], SHUT_RDWR);
  worker_.Stop();
  for (const int descriptor : {events_, stop_[0], stop_[1]}) {
    if (descriptor >= 0) close(descriptor);
  }
}

}  // namespace secateur
