#include "common/rpc/wire.h"

#include <cstdlib>
#include <mutex>
#include <vector>

// gRPC and protobuf each had a log of their own, before both moved to Abseil's.
#if __has_include(<google/protobuf/stubs/logging.h>)
#include <google/protobuf/stubs/logging.h>
#include <grpc/support/log.h>
#else
#include <absl/log/globals.h>
#endif

namespace secateur::rpc {

grpc::ByteBuffer ToBuffer(const std::string& bytes) {
  const grpc::Slice slice(bytes);
  return {&slice, 1};
}

std::string FromBuffer(const grpc::ByteBuffer& buffer) {
  std::vector<grpc::Slice> slices;
  std::string bytes;
  if (!buffer.Dump(&slices).ok()) return bytes;
  bytes.reserve(buffer.Length());
  for (const grpc::Slice& slice : slices) {
    bytes.append(reinterpret_cast<const char*>(slice.begin()), slice.size());
  }
  return bytes;
}

grpc::Status ToGrpc(const absl::Status& status) {
  // The message travels in a header, percent-encoded, and clients take 8 KB of those.
  constexpr size_t kMaxMessageBytes = 2500;
  return {static_cast<grpc::StatusCode>(status.code()),
          std::string(status.message().substr(0, kMaxMessageBytes))};
}

void QuietenLibraries() {
  static std::once_flag once;
  std::call_once(once, [] {
    if (std::getenv("GRPC_VERBOSITY") != nullptr) return;
#if __has_include(<google/protobuf/stubs/logging.h>)
    gpr_set_log_function([](gpr_log_func_args*) {});
    google::protobuf::SetLogHandler(nullptr);
#else
    absl::SetMinLogLevel(absl::LogSeverityAtLeast::kFatal);
#endif
  });
}

}  // namespace secateur::rpc
