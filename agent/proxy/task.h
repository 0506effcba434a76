#pragma once

#include <coroutine>
#include <exception>
#include <optional>
#include <utility>

namespace secateur::agent::proxy {

// A coroutine that starts when it is awaited, and stays on one thread. asio::awaitable would do,
// but would put Asio, and 10 s of compiling, into every file that waits for something.
template <typename T>
class [[nodiscard]] Task {
 public:
  struct promise_type;
  using Handle = std::coroutine_handle<promise_type>;

  struct promise_type {
    struct ResumeCaller : std::suspend_always {
      std::coroutine_handle<> await_suspend(Handle self) noexcept { return self.promise().caller; }
    };

    Task get_return_object() { return Task(Handle::from_promise(*this)); }
    std::suspend_always initial_suspend() { return {}; }
    ResumeCaller final_suspend() noexcept { return {}; }
    void return_value(T value) { result.emplace(std::move(value)); }
    void unhandled_exception() { std::terminate(); }

    std::optional<T> result;
    std::coroutine_handle<> caller = std::noop_coroutine();
  };

  Task(Task&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  ~Task() {
    if (handle_) handle_.destroy();
  }

  // One that never waits returns like a function, so a loop over such tasks needs no tail calls.
  bool await_ready() {
    handle_.resume();
    return handle_.done();
  }
  void await_suspend(std::coroutine_handle<> caller) { handle_.promise().caller = caller; }
  T await_resume() { return *std::move(handle_.promise().result); }

 private:
  explicit Task(Handle handle) : handle_(handle) {}

  Handle handle_;
};

// A coroutine that starts when it is called, and frees itself.
struct Detached {
  struct promise_type {
    Detached get_return_object() { return {}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { std::terminate(); }
  };
};

}  // namespace secateur::agent::proxy

// RETURN_IF_ERROR, for a Task.
#define CO_RETURN_IF_ERROR(expression)    \
  do {                                    \
    absl::Status failure = (expression);  \
    if (!failure.ok()) co_return failure; \
  } while (false)
