#include "common/rpc/client.h"

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>

#include <grpcpp/create_channel.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/security/credentials.h>

#include "common/base/status.h"
#include "common/http/message/address.h"
#include "common/pki/certificates.h"
#include "common/protos/schema.h"
#include "common/rpc/wire.h"
#include "common/system/worker.h"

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

// The tag of an operation: what to do once it has ended, well or not.
using Completion = std::function<void(bool ok)>;

// The queue of every stream in the process. The threads behind gRPC's callback API would wake
// several times a second with nothing to do; this one sleeps until the network has news.
grpc::CompletionQueue& StreamQueue() {
  struct Poller {
    grpc::CompletionQueue queue;
    Worker worker{Every(absl::ZeroDuration(), [this] {
      void* tag = nullptr;
      bool ok = false;
      // A copy, since the last one lets its stream be destroyed.
      if (queue.Next(&tag, &ok)) Completion (*static_cast<Completion*>(tag))(ok);
    })};
  };
  // Never destroyed: streams may still be open while the process exits.
  static auto* const poller = new Poller();
  return poller->queue;
}

class ClientStream final : public Stream {
 public:
  ClientStream(const std::shared_ptr<grpc::Channel>& channel, const Endpoint& endpoint,
               const std::string& path, Handlers handlers)
      : address_(endpoint.address), handlers_(std::move(handlers)) {
    Authorize(endpoint, context_);
    call_ = grpc::GenericStub(channel).PrepareCall(&context_, path, &StreamQueue());
    const std::lock_guard lock(mutex_);
    call_->StartCall(&started_);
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
    if (!writing_) WriteNext();
  }

 private:
  // Under the lock, with no write pending. The call is finished once it has no read pending either.
  void WriteNext() {
    writing_ = open_ && !outgoing_.empty();
    if (writing_) {
      call_->Write(outgoing_.front(), &written_);
      outgoing_.pop_front();
    } else if (!reading_) {
      call_->Finish(&status_, &ended_);
    }
  }

  void OnStarted(bool ok) {
    const std::lock_guard lock(mutex_);
    open_ = reading_ = ok;
    if (ok) call_->Read(&incoming_, &read_);
    WriteNext();
  }

  void OnWritten(bool ok) {
    const std::lock_guard lock(mutex_);
    open_ = open_ && ok;
    WriteNext();
  }

  void OnRead(bool ok) {
    if (ok) {
      handlers_.on_message(FromBuffer(incoming_));
      return call_->Read(&incoming_, &read_);
    }
    const std::lock_guard lock(mutex_);
    open_ = reading_ = false;
    if (!writing_) WriteNext();
  }

  void OnEnded() {
    handlers_.on_end(FromGrpc(status_, address_));
    const std::lock_guard lock(mutex_);
    done_ = true;
    finished_.notify_all();
  }

  const std::string address_;
  const Handlers handlers_;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::GenericClientAsyncReaderWriter> call_;
  Completion started_ = [this](bool ok) { OnStarted(ok); };
  Completion written_ = [this](bool ok) { OnWritten(ok); };
  Completion read_ = [this](bool ok) { OnRead(ok); };
  Completion ended_ = [this](bool) { OnEnded(); };
  grpc::ByteBuffer incoming_;
  grpc::Status status_;
  std::mutex mutex_;
  std::condition_variable finished_;
  std::deque<grpc::ByteBuffer> outgoing_;
  bool open_ = true;
  bool reading_ = true;
  // The start counts as a write.
  bool writing_ = true;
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
