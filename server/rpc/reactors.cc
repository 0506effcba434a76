#include "server/rpc/reactors.h"

#include <list>
#include <mutex>

#include "common/base/status.h"
#include "common/protos/schema.h"
#include "common/rpc/wire.h"

namespace secateur::server {
namespace {

// An agent that is this many messages behind has stopped reading.
constexpr size_t kMaxQueuedFrames = 64;

class Refusal final : public Reactor {
 public:
  explicit Refusal(const absl::Status& status) { Finish(rpc::ToGrpc(status)); }
  void OnDone() override { delete this; }
};

// Exactly one operation or job is pending at any time, so it needs no lock.
class Responding final : public Reactor {
 public:
  Responding(const grpc::CallbackServerContext& context, JobQueue& admitting, JobQueue& responding,
             Responder responder)
      : context_(context), responding_(responding), responder_(std::move(responder)) {
    if (!responder_.admit) {
      StartRead(&buffer_);
      return;
    }
    Post(admitting, [this] {
      const absl::Status admitted = responder_.admit();
      admitted.ok() ? StartRead(&buffer_) : Finish(rpc::ToGrpc(admitted));
    });
  }

 private:
  void Post(JobQueue& jobs, std::function<void()> job) {
    const bool posted = jobs.Post([this, job = std::move(job)] {
      context_.IsCancelled() ? Finish(grpc::Status::CANCELLED) : job();
    });
    if (!posted) Finish({grpc::UNAVAILABLE, "it is too busy; try again"});
  }

  void OnReadDone(bool ok) override {
    if (!ok) {
      return Finish(responder_.repeats ? grpc::Status::OK
                                       : grpc::Status(grpc::INVALID_ARGUMENT, "no request came"));
    }
    if (buffer_.Length() > responder_.max_request_bytes) {
      return Finish({grpc::INVALID_ARGUMENT, "the request is too large"});
    }
    Post(responding_, [this] {
      const absl::StatusOr<std::string> response = responder_.respond(rpc::FromBuffer(buffer_));
      if (!response.ok()) return Finish(rpc::ToGrpc(response.status()));
      buffer_ = rpc::ToBuffer(*response);
      responder_.repeats ? StartWrite(&buffer_)
                         : StartWriteAndFinish(&buffer_, {}, grpc::Status::OK);
    });
  }

  void OnWriteDone(bool ok) override { ok ? StartRead(&buffer_) : Finish(grpc::Status::CANCELLED); }

  void OnDone() override { delete this; }

  const grpc::CallbackServerContext& context_;
  JobQueue& responding_;
  const Responder responder_;
  grpc::ByteBuffer buffer_;
};

// Lends the frame to gRPC, so that ten thousand streams hold one copy.
grpc::ByteBuffer Borrowed(Frame frame) {
  auto* const held = new Frame(std::move(frame));
  const grpc::Slice slice(
      const_cast<char*>((*held)->data()), (*held)->size(),
      [](void* owner) { delete static_cast<Frame*>(owner); }, held);
  return {&slice, 1};
}

// The hub may hold it after gRPC has let go. Nothing is started once `closing_` is set.
class AgentStream final : public Reactor, public Peer {
 public:
  AgentStream(HubThread& hub, grpc::CallbackServerContext& context)
      : hub_(hub), context_(context) {}

  void Start(std::shared_ptr<AgentStream> self, pki::HostCertificate certificate) {
    self_ = std::move(self);
    id_ = hub_.Open(self_, std::move(certificate));
    ReadNext();
  }

  void Send(Frame frame) override {
    const std::lock_guard lock(mutex_);
    if (closing_) return;
    if (outgoing_.size() >= kMaxQueuedFrames) return context_.TryCancel();
    outgoing_.push_back(Borrowed(std::move(frame)));
    if (outgoing_.size() == 1) StartWrite(&outgoing_.front());
  }

  void ReadNext() override {
    const std::lock_guard lock(mutex_);
    if (!closing_) StartRead(&incoming_);
  }

  void Close(absl::Status status) override {
    const std::lock_guard lock(mutex_);
    if (closing_) return;
    closing_ = rpc::ToGrpc(status);
    if (outgoing_.empty()) Finish(*closing_);
  }

 private:
  void OnReadDone(bool ok) override {
    if (!ok) return Close(absl::OkStatus());
    v1::ConnectRequest request;
    const absl::Status parsed = rpc::Parse(rpc::FromBuffer(incoming_), request);
    incoming_.Clear();
    parsed.ok() ? hub_.Receive(id_, std::move(request)) : Close(Invalid("{}", Message(parsed)));
  }

  void OnWriteDone(bool ok) override {
    const std::lock_guard lock(mutex_);
    outgoing_.pop_front();
    if (!ok) {
      outgoing_.clear();
      closing_ = grpc::Status::CANCELLED;
    }
    if (!outgoing_.empty()) return StartWrite(&outgoing_.front());
    if (closing_) Finish(*closing_);
  }

  // With no read pending, nothing else would tell.
  void OnCancel() override { Close(absl::CancelledError()); }

  void OnDone() override {
    hub_.Closed(id_);
    // Whoever called Finish may not have let go of the lock yet.
    const std::shared_ptr<AgentStream> self = std::move(self_);
    const std::lock_guard lock(mutex_);
  }

  HubThread& hub_;
  grpc::CallbackServerContext& context_;
  std::shared_ptr<AgentStream> self_;
  int64_t id_ = 0;
  grpc::ByteBuffer incoming_;
  std::mutex mutex_;
  std::list<grpc::ByteBuffer> outgoing_;
  std::optional<grpc::Status> closing_;
};

}  // namespace

Reactor* Refuse(const absl::Status& status) { return new Refusal(status); }

Reactor* Respond(const grpc::CallbackServerContext& context, JobQueue& admitting,
                 JobQueue& responding, Responder responder) {
  return new Responding(context, admitting, responding, std::move(responder));
}

Reactor* Attach(HubThread& hub, grpc::CallbackServerContext& context,
                pki::HostCertificate certificate) {
  const auto stream = std::make_shared<AgentStream>(hub, context);
  stream->Start(stream, std::move(certificate));
  return stream.get();
}

}  // namespace secateur::server
