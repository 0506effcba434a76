#include "common/system/folder_watch.h"

#include <array>

#include <poll.h>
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
  if (events_ < 0 || !stop_.ok()) {
    worker_.Start(Every(kBetweenLooks, std::move(on_change)));
    return;
  }
  worker_.Start(Every(kBetweenEvents, [this, on_change = std::move(on_change)] {
    std::array<pollfd, 2> watched{{{events_, POLLIN, 0}, {stop_.descriptor(), POLLIN, 0}}};
    poll(watched.data(), watched.size(), -1);
    std::array<char, 4096> events{};
    while (read(events_, events.data(), events.size()) > 0) {
    }
    on_change();
  }));
}

FolderWatch::~FolderWatch() {
  stop_.Raise();
  worker_.Stop();
  if (events_ >= 0) close(events_);
}

}  // namespace secateur
