#include "common/sql/postgres_watch.h"

#include <poll.h>

#include "common/sql/postgres_link.h"

namespace secateur::sql {
namespace {

// Between looks at whether the worker is stopping.
constexpr int kPollMilliseconds = 100;
constexpr absl::Duration kBeforeRedialling = absl::Milliseconds(500);

// Returns when the connection fails. Whoever uses the database logs that already.
void Listen(const std::string& url, const std::string& channel, const std::function<void()>& wake,
            const Worker& worker) {
  const absl::StatusOr<Link> link = Dial(url);
  if (!link.ok() || !RunPlainly(link->get(), "LISTEN " + channel).ok()) return;
  wake();
  while (!worker.stopping()) {
    pollfd socket{.fd = PQsocket(link->get()), .events = POLLIN};
    poll(&socket, 1, kPollMilliseconds);
    if (PQconsumeInput(link->get()) == 0) return;
    while (PGnotify* const notice = PQnotifies(link->get())) {
      PQfreemem(notice);
      wake();
    }
  }
}

}  // namespace

std::unique_ptr<Worker> WatchPostgres(std::string url, std::string channel,
                                      std::function<void()> wake) {
  auto worker = std::make_unique<Worker>();
  worker->Start([url = std::move(url), channel = std::move(channel), wake = std::move(wake),
                 self = worker.get()] {
    Listen(url, channel, wake, *self);
    return kBeforeRedialling;
  });
  return worker;
}

}  // namespace secateur::sql
