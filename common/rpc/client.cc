#include "common/rpc/client.h"

#include <condition_variable>
#include <deque>
#include <mutex>

#include <grpcpp/create_channel.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/security/credentials.h>

#include "common/base/status.h"
#include "common/http/message/address.h"
#include "common/pki/certificates.h"
#include "common/protos/schema.h"
#include "common/rpc/wire.h"

namespace secateur::rpc {
namespace {

std::shared_ptr<grpc::Channel> MakeChannel(const Endpoint& endpoint) {
  QuietenLibraries();
  grpc::ChannelArguments arguments;
  arguments.SetSslTargetNameOverride(std::string(pki::kServerName));
  arguments.SetMaxReceiveMessageSize(kMaxResponseBytes);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, kPingMilliseconds);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  // Despite its name, how long a connection may take: a restarted server has a queue of handshakes.
  arguments.SetInt(GRPC_ARG_MIN_RECONNECT_BACKOFF_MS, 45'000);
  // Otherwise a new channel would share an old one's connection, and its back-off.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_SERVICE_CONFIG_DISABLE_RESOLUTION, 1);
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  arguments.SetInt(GRPC_ARG_ENABLE_CHANNELZ, 0);
  arguments.SetInt(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  const absl::StatusOr<http::Address> address = http::ParseAddress(endpoint.address);
  if (address.ok() && http::IsLoopback(address->host)) {
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  }
  return grpc::CreateCustomChannel(
      "dns:///" + endpoint.address,
      grpc::SslCredentials({endpoint.ca_certificate, endpoint.private_key, endpoint.certificate}),
      arguments);
}

void Authorize(const Endpoint& endpoint, grpc::ClientContext& context) {
  if (!endpoint.token.empty()) context.AddMetadata("authorization", "Bearer " + endpoint.token);
}

absl::Status FromGrpc(const grpc::Status& status, const std::string& address) {
  std::string message = status.error_message();
  if (status.error_code() == grpc::UNAVAILABLE || status.error_code() == grpc::DEADLINE_EXCEEDED) {
    // gRPC puts the cause last, after several layers of its own wording.
    if (message.starts_with("failed to connect")) message.erase(0, message.rfind(": ") + 2);
    message = fmt::format("the server at {} is not available: {}", address, message);
  }
  return {static_cast<absl::StatusCode>(status.error_code()), message};
}

class ClientStream final : public Stream,
                           private grpc::ClientBidiReactor<grpc::ByteBuffer, grpc::ByteBuffer> {
 public:
  ClientStream(const std::shared_ptr<grpc::Channel>& channel, const Endpoint& endpoint,
               const std::string& path, Handlers handlers)
      : address_(endpoint.address), handlers_(std::move(handlers)) {
    Authorize(endpoint, context_);
    grpc::GenericStub(channel).PrepareBidiStreamingCall(&context_, path, {}, this);
    // Other threads start writes, so the call must last until we know that they have stopped.
    AddHold();
    StartRead(&incoming_);
    StartCall();
  }

  ~ClientStream() override {
    context_.TryCancel();
    std::unique_lock lock(mutex_);
    finished_.wait(lock, [this] { return done_; });
  }

  void Send(const google::protobuf::Message& message) override {
    const std::lock_guard lock(mutex_);
    if (!open_) return;
    outgoing_.push_back(ToBuffer(message.SerializeAsString()));
    if (outgoing_.size() == 1) StartWrite(&outgoing_.front());
  }

 private:
  void OnWriteDone(bool ok) override {
    const std::lock_guard lock(mutex_);
    if (!ok) return;
    outgoing_.pop_front();
    if (open_ && !outgoing_.empty()) StartWrite(&outgoing_.front());
  }

  void OnReadDone(bool ok) override {
    if (ok) {
      handlers_.on_message(FromBuffer(incoming_));
      return StartRead(&incoming_);
    }
    {
      const std::lock_guard lock(mutex_);
      open_ = false;
    }
    RemoveHold();
  }

  void OnDone(const grpc::Status& status) override {
    handlers_.on_end(FromGrpc(status, address_));
    const std::lock_guard lock(mutex_);
    done_ = true;
    finished_.notify_all();
  }

  const std::string address_;
  const Handlers handlers_;
  grpc::ClientContext context_;
  grpc::ByteBuffer incoming_;
  std::mutex mutex_;
  std::condition_variable finished_;
  std::deque<grpc::ByteBuffer> outgoing_;
  bool open_ = true;
  bool done_ = false;
};

}  // namespace

Client::Client(Endpoint endpoint)
    : endpoint_(std::move(endpoint)), channel_(MakeChannel(endpoint_)) {}

absl::Status Client::Call(const google::protobuf::Message& request,
                          google::protobuf::Message& response, absl::Duration timeout) const {
  // A queue of our own polls on this thread, which spares a command the start of gRPC's own.
  grpc::ClientContext context;
  Authorize(endpoint_, context);
  context.set_deadline(std::chrono::system_clock::now() + absl::ToChronoMilliseconds(timeout));
  grpc::CompletionQueue queue;
  const auto call = grpc::GenericStub(channel_).PrepareUnaryCall(
      &context, PathOf(MethodTaking(*request.GetDescriptor())),
      ToBuffer(request.SerializeAsString()), &queue);
  grpc::ByteBuffer answer;
  grpc::Status status;
  call->StartCall();
  call->Finish(&answer, &status, &queue);
  void* tag = nullptr;
  bool ok = false;
  queue.Next(&tag, &ok);
  RETURN_IF_ERROR(FromGrpc(status, endpoint_.address));
  return Parse(FromBuffer(answer), response);
}

std::unique_ptr<Stream> Client::Open(const std::string& path, Stream::Handlers handlers) const {
  return std::make_unique<ClientStream>(channel_, endpoint_, path, std::move(handlers));
}

}  // namespace secateur::rpc
