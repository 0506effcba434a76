#include "common/http/listener.h"

#include <array>
#include <condition_variable>
#include <list>
#include <mutex>
#include <thread>

#include <poll.h>

#include "common/base/status.h"
#include "common/http/session.h"
#include "common/system/stop_signal.h"
#include "common/system/worker.h"

namespace secateur::http {
namespace {

class ThreadedListener final : public Listener {
 public:
  ThreadedListener(ListenerOptions options, Routes routes, TlsContext tls, Socket socket,
                   std::unique_ptr<StopSignal> stop)
      : options_(std::move(options)),
        routes_(std::move(routes)),
        tls_(std::move(tls)),
        socket_(std::move(socket)),
        stop_(std::move(stop)),
        acceptor_(Every(absl::InfiniteDuration(), [this] { AcceptCallers(); })) {}

  ~ThreadedListener() override {
    {
      const std::lock_guard lock(mutex_);
      stopping_ = true;
      for (const Caller& caller : callers_) {
        if (caller.connection) shutdown(caller.connection->socket().descriptor(), SHUT_RDWR);
      }
    }
    changed_.notify_all();
    stop_->Raise();
    acceptor_.Stop();
    socket_ = Socket();
    callers_.clear();
  }

  const Address& address() const override { return options_.address; }

 private:
  struct Caller {
    // Null once the thread is through with it.
    std::unique_ptr<Connection> connection;
    std::thread thread;

    ~Caller() {
      if (thread.joinable()) thread.join();
    }
  };

  void AcceptCallers() {
    while (true) {
      std::array<pollfd, 2> watched{
          {{socket_.descriptor(), POLLIN, 0}, {stop_->descriptor(), POLLIN, 0}}};
      poll(watched.data(), watched.size(), -1);
      std::unique_lock lock(mutex_);
      changed_.wait(lock, [&] {
        callers_.remove_if([](const Caller& caller) { return !caller.connection; });
        return stopping_ || callers_.size() < options_.max_connections;
      });
      if (stopping_) return;
      absl::StatusOr<std::optional<Socket>> accepted = Accept(socket_);
      if (!accepted.ok()) {
        changed_.wait_for(lock, std::chrono::milliseconds(100));
      } else if (accepted->has_value()) {
        Admit(**std::move(accepted));
      }
    }
  }

  void Admit(Socket socket) {
    Caller& caller = callers_.emplace_back();
    caller.connection = std::make_unique<Connection>(std::move(socket), Incoming::kRequest);
    if (tls_) caller.connection->AcceptTls(tls_);
    try {
      caller.thread = std::thread([this, &caller] {
        ServeConnection(*caller.connection, options_, routes_);
        const std::lock_guard lock(mutex_);
        caller.connection.reset();
        changed_.notify_all();
      });
    } catch (const std::system_error&) {
      callers_.pop_back();  // Out of threads: this caller is turned away.
    }
  }

  const ListenerOptions options_;
  const Routes routes_;
  const TlsContext tls_;
  Socket socket_;
  // An inherited socket is shared, so it cannot be shut down to wake the acceptor.
  const std::unique_ptr<StopSignal> stop_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<Caller> callers_;
  bool stopping_ = false;
  Worker acceptor_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Listener>> Listener::Start(ListenerOptions options, Routes routes) {
  TlsContext tls;
  if (options.tls) {
    ASSIGN_OR_RETURN(tls, ServerTlsContext(*options.tls));
  }
  ASSIGN_OR_RETURN(Socket socket, Listen(options.address, options.inherited_socket));
  options.address = socket.LocalAddress();
  auto stop = std::make_unique<StopSignal>();
  if (!stop->ok()) return SystemError(errno);

  return std::make_unique<ThreadedListener>(std::move(options), std::move(routes), std::move(tls),
                                            std::move(socket), std::move(stop));
}

}  // namespace secateur::http
