#pragma once

#include <functional>
#include <memory>
#include <string>

#include <absl/status/statusor.h>
#include <absl/time/time.h>

namespace google::protobuf {
class Message;
}
namespace grpc {
class Channel;
}

namespace secateur::rpc {

// A server, and how to prove who is calling it. Certificates and keys are PEM text.
struct Endpoint {
  // HOST:PORT.
  std::string address;
  // The fleet's own authority, the only one trusted.
  std::string ca_certificate;
  // An operator's.
  std::string token;
  // An agent's.
  std::string certificate;
  std::string private_key;
};

// A call in progress. Destroying it cancels it and waits for `on_end`.
class Stream {
 public:
  // Both run on a thread that all streams share, and must not block. `on_end` comes last.
  struct Handlers {
    std::function<void(std::string message)> on_message;
    std::function<void(absl::Status)> on_end;
  };

  virtual ~Stream() = default;

  // Queues a message, from any thread. After the end it does nothing.
  virtual void Send(const google::protobuf::Message& message) = 0;
};

// One TLS connection, made on first use. Thread-safe, and cheap to copy.
class Client {
 public:
  explicit Client(Endpoint endpoint);

  // Calls the RPC that takes this type of request, and blocks. Errors are the server's own, or
  // UNAVAILABLE with the address and the cause.
  template <typename Response>
  absl::StatusOr<Response> Call(const google::protobuf::Message& request,
                                absl::Duration timeout = absl::Seconds(60)) const {
    Response response;
    if (absl::Status status = Call(request, response, timeout); !status.ok()) return status;
    return response;
  }
  absl::Status Call(const google::protobuf::Message& request, google::protobuf::Message& response,
                    absl::Duration timeout) const;

  // Starts the call at `path` (see PathOf). A peer that vanishes ends it within a minute.
  std::unique_ptr<Stream> Open(const std::string& path, Stream::Handlers handlers) const;

  const Endpoint& endpoint() const { return endpoint_; }

 private:
  Endpoint endpoint_;
  std::shared_ptr<grpc::Channel> channel_;
};

}  // namespace secateur::rpc
