#include "tests/support/wire/wire.h"

#include <stdexcept>

#include <fmt/format.h>
#include <poll.h>

#include "common/http/blocking.h"

namespace secateur::testing {
namespace {

using http::Flow;
using http::Incoming;

constexpr std::chrono::milliseconds kTimeout = std::chrono::minutes(1);

http::Deadline Soon() { return std::chrono::steady_clock::now() + kTimeout; }

void Check(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

bool Ready(const http::Socket& socket, short event, std::chrono::milliseconds patience) {
  pollfd watched{socket.descriptor(), event, 0};
  return poll(&watched, 1, static_cast<int>(patience.count())) == 1;
}

}  // namespace

bool WireMessage::Has(std::string_view line) const {
  return ("\n" + head).find(fmt::format("\n{}\n", line)) != std::string::npos;
}

Wire Wire::To(const http::Address& address) {
  http::Socket socket = http::BeginConnect(http::Resolve(address).value().front()).value();
  Ready(socket, POLLOUT, kTimeout);
  Check(http::ConnectResult(socket));
  return {std::move(socket), Incoming::kResponse};
}

Wire::Wire(http::Socket socket, Incoming incoming)
    : incoming_(incoming),
      connection_(std::make_unique<http::Connection>(std::move(socket), incoming)) {}

absl::Status Wire::AcceptTls(const http::TlsIdentity& identity) {
  connection_->AcceptTls(http::ServerTlsContext(identity).value());
  return Complete(*connection_, Soon(), [&] { return connection_->Handshake(); });
}

absl::Status Wire::ConnectTls(const std::string& host, const std::string& roots) {
  connection_->ConnectTls(http::ClientTlsContext(roots).value(), host);
  return Complete(*connection_, Soon(), [&] { return connection_->Handshake(); });
}

void Wire::Send(std::string_view bytes) { Check(WriteAll(*connection_, {bytes}, kTimeout)); }

bool Wire::TrySend(std::string_view bytes, std::chrono::milliseconds silence) {
  return WriteAll(*connection_, {bytes}, silence).ok();
}

WireMessage Wire::Read() {
  WireMessage message = ReadHead();
  message.body = ReadRest().value();
  return message;
}

WireMessage Wire::ReadHead(bool answers_head) {
  connection_->Expect(answers_head ? Incoming::kResponseToHead : incoming_);
  Check(Complete(*connection_, Soon(), [&] { return connection_->ReadHead(); }));
  const http::Head& head = connection_->head();
  WireMessage message{.head = incoming_ == Incoming::kRequest
                                  ? fmt::format("{} {}\n", head.method, head.target)
                                  : fmt::format("{} {}\n", head.status, head.reason),
                      .status = head.status};
  for (const auto& [name, value] : head.fields)
    message.head += fmt::format("{}: {}\n", name, value);
  return message;
}

std::string Wire::ReadBody(size_t size) {
  std::string body;
  while (body.size() < size && !connection_->done()) {
    Check(Complete(*connection_, Soon(), [&] { return connection_->ReadBody(); }));
    for (const std::string_view piece : connection_->content()) body += piece;
  }
  return body;
}

absl::StatusOr<std::string> Wire::ReadRest() {
  return ReadWholeBody(*connection_, SIZE_MAX, Soon());
}

std::string Wire::ReadRaw(size_t size) {
  std::string bytes;
  while (true) {
    bytes += connection_->unread();
    connection_->DropUnread();
    if (bytes.size() >= size) return bytes;
    Check(Complete(*connection_, Soon(), [&] { return connection_->Fill(); }));
  }
}

std::string Wire::ReadToClose() {
  std::string bytes;
  const absl::Status status = Complete(*connection_, Soon(), [&] {
    bytes += connection_->unread();
    connection_->DropUnread();
    const Flow flow = connection_->Fill();
    return flow == Flow::kDone ? Flow::kMore : flow;
  });
  if (absl::IsDeadlineExceeded(status)) Check(status);
  return bytes;
}

void Wire::Reset() {
  connection_->socket().ResetOnClose();
  Close();
}

WireServer::WireServer()
    : socket_(http::Listen({.host = "127.0.0.1"}).value()), address_(socket_.LocalAddress()) {}

Wire WireServer::Accept() {
  if (!HasCaller(kTimeout)) throw std::runtime_error("nobody connected");
  return {http::Accept(socket_).value().value(), Incoming::kRequest};
}

bool WireServer::HasCaller(std::chrono::milliseconds patience) const {
  return Ready(socket_, POLLIN, patience);
}

}  // namespace secateur::testing
