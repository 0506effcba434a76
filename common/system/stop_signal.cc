#include "common/system/stop_signal.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

namespace secateur {

StopSignal::StopSignal() {
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, pair_.data()) != 0) {
    pair_ = {-1, -1};
    return;
  }
  for (const int descriptor : pair_) fcntl(descriptor, F_SETFD, FD_CLOEXEC);
}

StopSignal::~StopSignal() {
  if (!ok()) return;
  for (const int descriptor : pair_) close(descriptor);
}

void StopSignal::Raise() const {
  if (ok()) shutdown(pair_[1], SHUT_RDWR);
}

}  // namespace secateur
