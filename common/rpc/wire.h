#pragma once

#include <string>

#include <absl/status/status.h>
#include <grpcpp/support/byte_buffer.h>
#include <grpcpp/support/status.h>

// What the client and the server share of gRPC.
namespace secateur::rpc {

inline constexpr int kMaxRequestBytes = 8 << 20;
inline constexpr int kMaxResponseBytes = 64 << 20;
// How often a client with a stream open checks that the connection is alive.
inline constexpr int kPingMilliseconds = 30'000;

grpc::ByteBuffer ToBuffer(const std::string& bytes);
std::string FromBuffer(const grpc::ByteBuffer& buffer);

grpc::Status ToGrpc(const absl::Status& status);

// gRPC and protobuf would write each failed handshake and bad message to standard error, and we
// report those ourselves. Setting GRPC_VERBOSITY brings their lines back.
void QuietenLibraries();

}  // namespace secateur::rpc
