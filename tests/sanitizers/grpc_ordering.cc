// Lets ThreadSanitizer check code that uses Debian's gRPC, which was not built for it.
//
// TSan cannot see how gRPC orders its threads, so it takes each hand-over for a race. Linked into a
// program, these functions stand in front of the shared libraries' own and tell it the two
// orderings that there are: an operation starts before its tag leaves a completion queue, and an
// Abseil mutex is unlocked before it is next locked. Races within gRPC itself stay unseen.

#include <absl/synchronization/mutex.h>
#include <dlfcn.h>
#include <grpc/grpc.h>

extern "C" {
void Acquire(void* address) asm("__tsan_acquire");
void Release(void* address) asm("__tsan_release");
const char* Suppressions() asm("__tsan_default_suppressions");
}

// gRPC calls a reactor's OnDone last, by a reference count that cannot be intercepted.
const char* Suppressions() { return "race:ServerCallbackReaderWriterImpl::CallOnDone\n"; }

namespace {

// The shared library's function that has the same name as the caller.
template <typename Function>
[[gnu::noinline]] Function* Original() {
  Dl_info caller{};
  dladdr(__builtin_return_address(0), &caller);
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, caller.dli_sname));
}

grpc_event Delivered(grpc_event event) {
  if (event.type == GRPC_OP_COMPLETE) Acquire(event.tag);
  return event;
}

}  // namespace

grpc_call_error grpc_call_start_batch(grpc_call* call, const grpc_op* ops, size_t nops, void* tag,
                                      void* reserved) {
  static auto* const kOriginal = Original<decltype(grpc_call_start_batch)>();
  Release(tag);
  return kOriginal(call, ops, nops, tag, reserved);
}

grpc_event grpc_completion_queue_next(grpc_completion_queue* cq, gpr_timespec deadline,
                                      void* reserved) {
  static auto* const kOriginal = Original<decltype(grpc_completion_queue_next)>();
  return Delivered(kOriginal(cq, deadline, reserved));
}

grpc_event grpc_completion_queue_pluck(grpc_completion_queue* cq, void* tag, gpr_timespec deadline,
                                       void* reserved) {
  static auto* const kOriginal = Original<decltype(grpc_completion_queue_pluck)>();
  return Delivered(kOriginal(cq, tag, deadline, reserved));
}

void absl::Mutex::Lock() {
  static auto* const kOriginal = Original<void(Mutex*)>();
  kOriginal(this);
  Acquire(this);
}

bool absl::Mutex::TryLock() {
  static auto* const kOriginal = Original<bool(Mutex*)>();
  const bool locked = kOriginal(this);
  if (locked) Acquire(this);
  return locked;
}

void absl::Mutex::Unlock() {
  static auto* const kOriginal = Original<void(Mutex*)>();
  Release(this);
  kOriginal(this);
}

void absl::CondVar::Wait(Mutex* mu) {
  static auto* const kOriginal = Original<void(CondVar*, Mutex*)>();
  Release(mu);
  kOriginal(this, mu);
  Acquire(mu);
}

bool absl::CondVar::WaitWithTimeout(Mutex* mu, Duration timeout) {
  static auto* const kOriginal = Original<bool(CondVar*, Mutex*, Duration)>();
  Release(mu);
  const bool timed_out = kOriginal(this, mu, timeout);
  Acquire(mu);
  return timed_out;
}
