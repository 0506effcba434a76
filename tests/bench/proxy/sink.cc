#include "tests/bench/proxy/sink.h"

#include <algorithm>

#include <poll.h>

#include "common/base/status.h"
#include "common/http/blocking.h"

namespace secateur::bench {
namespace {

using http::Flow;

absl::Status ReadRequest(http::Connection& connection, std::span<char> scratch) {
  connection.Expect(http::Incoming::kRequest);
  RETURN_IF_ERROR(
      Complete(connection, http::Deadline::max(), [&] { return connection.ReadHead(); }));
  uint64_t left = connection.head().content_length.value_or(0);
  return Complete(connection, InAMinute(), [&] {
    if (left == 0) return Flow::kDone;
    size_t size = 0;
    const Flow flow = connection.ReadBodyInto(scratch.first(std::min(scratch.size(), left)), size);
    if (flow != Flow::kDone) return flow;
    left -= size;
    return Flow::kMore;
  });
}

}  // namespace

Sink::Sink(const std::optional<http::TlsIdentity>& identity, std::chrono::milliseconds round_trip)
    : tls_(identity ? http::ServerTlsContext(*identity).value() : nullptr),
      round_trip_(round_trip),
      socket_(http::Listen({.host = "127.0.0.1"}).value()),
      address_(socket_.LocalAddress()) {
  acceptor_ = std::thread([this] {
    for (pollfd watched{socket_.descriptor(), POLLIN, 0}; (watched.revents & POLLHUP) == 0;
         poll(&watched, 1, -1)) {
      auto accepted = http::Accept(socket_);
      if (!accepted.ok() || !accepted->has_value()) continue;
      servers_.emplace_back(
          &Sink::Serve, this,
          std::make_unique<http::Connection>(**std::move(accepted), http::Incoming::kRequest));
    }
  });
}

// The proxies have gone by now, so the servers' connections are closed.
Sink::~Sink() {
  shutdown(socket_.descriptor(), SHUT_RDWR);
  acceptor_.join();
}

void Sink::LayOut(std::string answer, bool hand_over) {
  const std::lock_guard lock(mutex_);
  answer_ = std::move(answer);
  hand_over_ = hand_over;
}

std::unique_ptr<http::Connection> Sink::TakeConnection() {
  for (const auto deadline = InAMinute(); std::chrono::steady_clock::now() < deadline;
       std::this_thread::sleep_for(std::chrono::microseconds(50))) {
    const std::lock_guard lock(mutex_);
    if (handed_over_) return std::move(handed_over_);
  }
  throw std::runtime_error("a request did not reach the sink");
}

void Sink::Serve(std::unique_ptr<http::Connection> connection) {
  std::this_thread::sleep_for(2 * round_trip_);
  if (tls_) connection->AcceptTls(tls_);
  if (!Complete(*connection, InAMinute(), [&] { return connection->Handshake(); }).ok()) return;
  constexpr size_t kScratchBytes = 256 << 10;
  const auto scratch = std::make_unique_for_overwrite<char[]>(kScratchBytes);
  while (ReadRequest(*connection, {scratch.get(), kScratchBytes}).ok()) {
    std::this_thread::sleep_for(round_trip_);
    received_bytes_ += connection->head().content_length.value_or(0);
    const std::lock_guard lock(mutex_);
    if (!WriteAll(*connection, {answer_}, std::chrono::minutes(1)).ok()) return;
    if (hand_over_) {
      handed_over_ = std::move(connection);
      return;
    }
  }
}

void Check(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

std::chrono::steady_clock::time_point InAMinute() {
  return std::chrono::steady_clock::now() + std::chrono::minutes(1);
}

std::string Chunk(std::string_view data) {
  return data.empty() ? "" : fmt::format("{:x}\r\n{}\r\n", data.size(), data);
}

}  // namespace secateur::bench
