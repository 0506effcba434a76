#include "agent/proxy/websocket.h"

#include <array>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "agent/proxy/lanes.h"
#include "agent/proxy/tunnel.h"
#include "common/base/status.h"
#include "common/http/websocket.h"

namespace secateur::agent::proxy {
namespace {

namespace ws = http::websocket;
using http::Flow;

constexpr uint16_t kGoingAway = 1001;
constexpr uint16_t kProtocolError = 1002;
constexpr uint16_t kTooBig = 1009;
constexpr uint16_t kTryAgainLater = 1013;
constexpr std::chrono::milliseconds kTimeForLastWords = std::chrono::seconds(2);
constexpr int kStepsPerTurn = 64;

// One end of the WebSocket: what it has said, and what is waiting to be sent to it.
class Side {
 public:
  Side(Peer& connection, const ws::Extensions& extensions, size_t max_message_bytes)
      : peer(connection), reader(extensions, max_message_bytes) {}

  // Nullopt if no whole message has come yet. UNAVAILABLE once the connection has ended.
  absl::StatusOr<std::optional<ws::Opcode>> Read(ws::Reader::Sink sink) {
    if (peer.unread().empty() && peer.Fill() == Flow::kFailed) return absl::UnavailableError("");
    std::string_view input = peer.unread();
    absl::StatusOr<std::optional<ws::Opcode>> opcode = reader.Read(input, sink);
    const size_t used = peer.unread().size() - input.size();
    peer.Skip(used);
    used_ += used;
    return opcode;
  }

  Flow Flush() {
    if (!sending()) return Flow::kDone;
    std::string_view rest = std::string_view(outbox).substr(sent_);
    std::span pieces(&rest, 1);
    const Flow flow = peer.Write(pieces);
    sent_ = outbox.size() - (pieces.empty() ? 0 : rest.size());
    if (flow == Flow::kDone) {
      std::string().swap(outbox);
      sent_ = 0;
    }
    return flow;
  }

  bool sending() const { return !outbox.empty(); }
  // Grows whenever anything moves.
  uint64_t progress() const { return peer.sent() + peer.received() + used_; }

  Peer& peer;
  ws::Reader reader;
  std::string outbox;

 private:
  size_t sent_ = 0;
  uint64_t used_ = 0;
};

// Every message is framed anew. Compression refers back to earlier messages, so after one that was
// edited or held back, the sender's own frames would no longer make sense.
class WebSocketRelay {
 public:
  WebSocketRelay(Client& client, Peer& upstream, const RequestHead& upgrade,
                 const ws::Extensions& extensions)
      : client_(client),
        extensions_(extensions),
        near_(client.peer, extensions, client.limits().edit_bytes),
        far_(upstream, extensions, client.limits().edit_bytes),
        lanes_(client.shared.interceptor, upgrade) {}

  Task<absl::Status> Run() {
    client_.reading_ahead = false;
    const absl::Status status = co_await Relay();
    const bool upstream_failed = !far_.peer.error().ok() || absl::IsDeadlineExceeded(status);
    lanes_.EndAll(upstream_failed && !client_closed_ ? Ending::kUpstreamFailed
                                                     : Ending::kClientLeft);
    if (!absl::IsUnavailable(status) && !absl::IsCancelled(status)) SayWhy(status);
    const std::array sides{&near_, &far_};
    for (Side* side : sides) {
      const auto flush = [&] { return side->Flush(); };
      const Timeout patience = Timeout::Silence(kTimeForLastWords);
      const absl::Status flushed = co_await client_.Drive(side->peer, patience, flush);
      if (flushed.ok() && side == &far_) side->peer.EndOutput();
    }
    co_return absl::OkStatus();
  }

 private:
  // A side that is slow to take its messages pauses the other. OK means that the agent stops.
  Task<absl::Status> Relay() {
    Instant last_moved = std::chrono::steady_clock::now();
    for (int steps = 1;; ++steps) {
      const uint64_t before = Progress();
      if (!far_.sending() && lanes_.open_requests() < Lanes::kMostOpenRequests) {
        CO_RETURN_IF_ERROR(co_await ReadClient());
      }
      if (!near_.sending()) CO_RETURN_IF_ERROR(ReadUpstream());
      const Flow up = far_.Flush();
      const Flow down = near_.Flush();
      // An upstream that no longer reads may still have said why.
      if (up == Flow::kFailed) far_.peer.MarkReadable();
      if (down == Flow::kFailed) co_return absl::UnavailableError("");

      if (Progress() != before) {
        last_moved = std::chrono::steady_clock::now();
        if (steps % kStepsPerTurn == 0) co_await client_.loop.GiveWay();
        if (client_.shared.stopping) co_return absl::CancelledError();
        continue;
      }
      if (up == Flow::kFailed && std::exchange(up_failed_, true))
        co_return absl::UnavailableError("");
      if (up == Flow::kFailed) continue;
      if (client_.shared.draining && lanes_.open_requests() == 0 && request_ == nullptr) {
        co_return absl::OkStatus();
      }
      near_.peer.Arm();
      far_.peer.Arm();
      steps = 0;
      CO_RETURN_IF_ERROR(co_await client_.Sleep(last_moved + client_.limits().upstream_silence));
    }
  }

  uint64_t Progress() const { return near_.progress() + far_.progress(); }

  Task<absl::Status> ReadClient() {
    const auto opcode = near_.Read([&](std::string_view piece) {
      if (request_ == nullptr) request_ = std::make_unique<BodyBuffer>(client_.shared.bodies);
      return request_->Append(piece) ? absl::OkStatus() : OverBudget();
    });
    if (!opcode.ok() || !opcode->has_value()) co_return opcode.status();
    if (ws::IsControl(**opcode)) {
      client_closed_ |= **opcode == ws::Opcode::kClose;
      const std::string_view payload = near_.reader.control();
      ws::AppendClientFrame(far_.outbox, **opcode, std::span(&payload, 1), extensions_);
      co_return absl::OkStatus();
    }
    if (request_ == nullptr) request_ = std::make_unique<BodyBuffer>(client_.shared.bodies);
    const std::function<void()> forward = [&] { Forward(**opcode); };
    if (extensions_.deflate || request_->view().size() > kLargeBodyBytes) {
      co_await client_.shared.editors.Run(client_.loop, forward);
    } else {
      forward();
    }
    co_return absl::OkStatus();
  }

  void Forward(ws::Opcode opcode) {
    std::unique_ptr<BodyBuffer> message = std::move(request_);
    std::vector<std::string_view> pieces{message->view()};
    if (opcode == ws::Opcode::kText) pieces = lanes_.FromClient(std::move(message));
    ws::AppendClientFrame(far_.outbox, opcode, pieces, extensions_);
  }

  // Takes all the messages that one read has brought, so that they leave in one write.
  absl::Status ReadUpstream() {
    do {
      ASSIGN_OR_RETURN(const std::optional<ws::Opcode> opcode,
                       far_.Read([&](std::string_view piece) {
                         event_ += piece;
                         return absl::OkStatus();
                       }));
      if (!opcode) break;
      if (ws::IsControl(*opcode)) {
        ws::AppendServerFrame(near_.outbox, *opcode, far_.reader.control());
        continue;
      }
      const std::string event = std::exchange(event_, "");
      const auto instead = opcode == ws::Opcode::kText ? lanes_.FromProvider(event) : std::nullopt;
      if (instead) {
        ws::AppendClientFrame(far_.outbox, ws::Opcode::kText, *instead, extensions_);
      } else {
        ws::AppendServerFrame(near_.outbox, *opcode, event);
      }
    } while (!far_.peer.unread().empty());
    return absl::OkStatus();
  }

  void SayWhy(const absl::Status& status) {
    const uint16_t code = absl::IsInvalidArgument(status)     ? kProtocolError
                          : absl::IsOutOfRange(status)        ? kTooBig
                          : absl::IsResourceExhausted(status) ? kTryAgainLater
                                                              : kGoingAway;
    const std::string reason = ws::CloseReason(
        code, fmt::format("secateur: {}", status.ok() ? "the agent is stopping" : Message(status)));
    ws::AppendServerFrame(near_.outbox, ws::Opcode::kClose, reason);
    const std::string leaving = ws::CloseReason(kGoingAway, "");
    const std::string_view piece = leaving;
    ws::AppendClientFrame(far_.outbox, ws::Opcode::kClose, std::span(&piece, 1), extensions_);
  }

  Client& client_;
  const ws::Extensions extensions_;
  Side near_;
  Side far_;
  Lanes lanes_;
  // The messages that are arriving.
  std::unique_ptr<BodyBuffer> request_;
  std::string event_;
  bool client_closed_ = false;
  bool up_failed_ = false;
};

}  // namespace

Task<absl::Status> RelayWebSocket(Client& client, Peer& upstream, const RequestHead& upgrade) {
  const std::optional<ws::Extensions> extensions =
      ws::ParseExtensions(upstream.head().Find("sec-websocket-extensions"));
  if (!extensions) co_return co_await Tunnel(client, upstream);
  WebSocketRelay relay(client, upstream, upgrade, *extensions);
  co_return co_await relay.Run();
}

}  // namespace secateur::agent::proxy
