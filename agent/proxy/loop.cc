#include "agent/proxy/loop.h"

#include <array>
#include <thread>
#include <utility>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/basic_stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>

namespace secateur::agent::proxy {

namespace asio = boost::asio;
using boost::system::error_code;
using Executor = asio::io_context::executor_type;

struct Loop::State {
  asio::io_context context{/*concurrency_hint=*/1};
  asio::executor_work_guard<Executor> keep_running{context.get_executor()};
  // Makes Asio open its descriptors now, while there are some to be had.
  asio::steady_timer first_timer{context};
  std::thread thread{[this] { context.run(); }};
};

Loop::Loop() : state_(std::make_unique<State>()) {}

Loop::~Loop() { Finish(); }

void Loop::Post(std::function<void()> work) { asio::post(state_->context, std::move(work)); }

void Loop::Finish() {
  state_->keep_running.reset();
  if (state_->thread.joinable()) state_->thread.join();
}

// Deadlines mostly move later, so the timer is left alone until it fires or is needed sooner.
struct Waker::State : std::enable_shared_from_this<State> {
  explicit State(const Executor& executor) : timer(executor) {}

  void SetTimer() {
    fires_at = deadline;
    timer.expires_at(deadline);
    timer.async_wait([self = shared_from_this()](const error_code& cancelled) {
      if (!cancelled) self->OnTimer();
    });
  }

  void OnTimer() {
    fires_at = Instant::max();
    if (!sleeper) return;
    if (std::chrono::steady_clock::now() < deadline) {
      SetTimer();
    } else {
      std::exchange(sleeper, nullptr).resume();
    }
  }

  asio::basic_waitable_timer<Instant::clock, asio::wait_traits<Instant::clock>, Executor> timer;
  Instant fires_at = Instant::max();
  Instant deadline;
  std::coroutine_handle<> sleeper;
};

Waker::Waker(Loop& loop) : state_(std::make_shared<State>(loop.state_->context.get_executor())) {}

Waker::~Waker() { state_->timer.cancel(); }

void Waker::Wake() {
  if (state_->sleeper) std::exchange(state_->sleeper, nullptr).resume();
}

void Waker::Suspend(std::coroutine_handle<> sleeper, Instant deadline) {
  state_->sleeper = sleeper;
  state_->deadline = deadline;
  if (deadline < state_->fires_at) state_->SetTimer();
}

struct Watch::State {
  using Descriptor = asio::posix::basic_stream_descriptor<Executor>;

  Descriptor descriptor;
  std::function<void(Readiness)> on_ready;
  std::array<bool, 2> armed{};
  bool has_waited_to_write = false;
};

Watch::Watch(Loop& loop, int descriptor, std::function<void(Readiness)> on_ready)
    : state_(std::make_shared<State>(
          State::Descriptor(loop.state_->context.get_executor(), descriptor),
          std::move(on_ready))) {}

Watch::~Watch() { state_->descriptor.release(); }

void Watch::Arm(Readiness readiness) {
  State& state = *state_;
  if (state.armed[readiness]) return;
  // After one wait to write, Asio asks epoll about writing for good, and each wait to read would
  // wake the loop once for nothing. Registering anew ends that.
  if (readiness == kReadable && state.has_waited_to_write && !state.armed[kWritable]) {
    state.descriptor.assign(state.descriptor.release());
    state.has_waited_to_write = false;
  }
  state.has_waited_to_write |= readiness == kWritable;
  state.armed[readiness] = true;
  state.descriptor.async_wait(
      readiness == kReadable ? State::Descriptor::wait_read : State::Descriptor::wait_write,
      [self = state_, readiness](const error_code& /*error*/) {
        self->armed[readiness] = false;
        if (self->descriptor.is_open()) self->on_ready(readiness);
      });
}

struct Workers::State {
  explicit State(size_t threads) : pool(threads) {}
  asio::thread_pool pool;
};

Workers::Workers(size_t threads) : state_(std::make_unique<State>(threads)) {}

Workers::~Workers() = default;

void Workers::Post(std::function<void()> job) { asio::post(state_->pool, std::move(job)); }

void Workers::Detour::await_suspend(std::coroutine_handle<> waiter) const {
  workers.Post([&job = job, &loop = loop, waiter] {
    job();
    loop.Post(waiter);
  });
}

}  // namespace secateur::agent::proxy
