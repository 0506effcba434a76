#include "common/sql/postgres_watch.h"

#include <poll.h>

#include "common/sql/postgres_link.h"

namespace secateur::sql {
namespace {

// Between attempts to connect, and between looks at the stop token.
constexpr std::chrono::milliseconds kPause(100);
constexpr int kPausesBeforeRedialling = 5;

// Returns when the connection fails. Whoever uses the database logs that already.
void Listen(const std::string& url, const std::string& channel, const std::function<void()>& wake,
            const std::stop_token& stop) {
  const absl::StatusOr<Link> link = Dial(url);
  if (!link.ok() || !RunPlainly(link->get(), "LISTEN " + channel).ok()) return;
  wake();
  while (!stop.stop_requested()) {
    pollfd socket{.fd = PQsocket(link->get()), .events = POLLIN};
    poll(&socket, 1, kPause.count());
    if (PQconsumeInput(link->get()) == 0) return;
    while (PGnotify* const notice = PQnotifies(link->get())) {
      PQfreemem(notice);
      wake();
    }
  }
}

}  // namespace

std::jthread WatchPostgres(std::string url, std::string channel, std::function<void()> wake) {
  return std::jthread([url = std::move(url), channel = std::move(channel),
                       wake = std::move(wake)](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      Listen(url, channel, wake, stop);
      for (int i = 0; i < kPausesBeforeRedialling && !stop.stop_requested(); ++i) {
        std::this_thread::sleep_for(kPause);
      }
    }
  });
}

}  // namespace secateur::sql
