#pragma once

#include <chrono>
#include <coroutine>
#include <functional>
#include <memory>

// The little of Asio that the proxy needs, kept out of headers.
namespace secateur::agent::proxy {

using Instant = std::chrono::steady_clock::time_point;

inline Instant After(std::chrono::milliseconds span) {
  return std::chrono::steady_clock::now() + span;
}

// An event loop on a thread of its own. Wakers and watches are used on that thread alone.
class Loop {
 public:
  Loop();
  // Calls Finish.
  ~Loop();

  // From any thread.
  void Post(std::function<void()> work);
  // Awaiting this lets the loop attend to all else that is ready.
  struct Yield : std::suspend_always {
    void await_suspend(std::coroutine_handle<> waiter) const { loop.Post(waiter); }
    Loop& loop;
  };
  Yield GiveWay() { return {{}, *this}; }

  // Returns once nothing is left that is posted or waited for. Later posts are dropped.
  void Finish();

 private:
  friend class Waker;
  friend class Watch;
  struct State;
  std::unique_ptr<State> state_;
};

// Where one coroutine sleeps until something that concerns it happens. Being woken proves nothing:
// it looks again at whatever it waits for.
class Waker {
 public:
  explicit Waker(Loop& loop);
  Waker(const Waker&) = delete;
  Waker& operator=(const Waker&) = delete;
  ~Waker();

  struct Sleep : std::suspend_always {
    void await_suspend(std::coroutine_handle<> sleeper) const { waker.Suspend(sleeper, deadline); }
    Waker& waker;
    Instant deadline;
  };
  Sleep SleepUntil(Instant deadline) { return {{}, *this, deadline}; }

  // Runs the sleeper, if there is one, before returning. It may destroy this waker.
  void Wake();

 private:
  struct State;
  void Suspend(std::coroutine_handle<> sleeper, Instant deadline);
  std::shared_ptr<State> state_;
};

// Reports when a descriptor, which it borrows, is ready.
class Watch {
 public:
  enum Readiness { kReadable, kWritable };

  // `on_ready` may destroy the watch.
  Watch(Loop& loop, int descriptor, std::function<void(Readiness)> on_ready);
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  ~Watch();

  // Asks for one report, unless it has been asked for already.
  void Arm(Readiness readiness);

 private:
  struct State;
  std::shared_ptr<State> state_;
};

// Threads for work that would hold up a loop.
class Workers {
 public:
  explicit Workers(size_t threads);
  // Drops the jobs that have not begun, and waits for the others.
  ~Workers();

  void Post(std::function<void()> job);

  // Awaiting this runs `job` on a worker, and goes on on `loop`.
  struct Detour : std::suspend_always {
    void await_suspend(std::coroutine_handle<> waiter) const;
    Workers& workers;
    Loop& loop;
    const std::function<void()>& job;
  };
  Detour Run(Loop& loop, const std::function<void()>& job) { return {{}, *this, loop, job}; }

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace secateur::agent::proxy
