#include "tests/bench/proxy/caller.h"

#include <fmt/format.h>
#include <poll.h>

#include "common/http/blocking.h"

namespace secateur::bench {
namespace {

constexpr int kEventsInAnAnswer = 8;

std::string AnswerHead(const Call& call) {
  return fmt::format(
      "HTTP/1.1 200 OK\r\nDate: Fri, 01 Jan 2027 12:00:00 GMT\r\nContent-Type: {}\r\n"
      "Cache-Control: no-cache\r\nRequest-Id: req_0123456789\r\nTransfer-Encoding: chunked\r\n\r\n",
      call.streamed ? "text/event-stream" : "application/json");
}

}  // namespace

Caller::Caller(Target target) : target_(std::move(target)) {
  http::Socket socket = http::BeginConnect(http::Resolve(target_.address).value()[0]).value();
  pollfd watched{socket.descriptor(), POLLOUT, 0};
  poll(&watched, 1, 60'000);
  Check(http::ConnectResult(socket));
  connection_ = std::make_unique<http::Connection>(std::move(socket), http::Incoming::kResponse);
  const http::Address server = target_.origin.value_or(target_.address);
  if (target_.origin) {
    const std::string head = fmt::format("CONNECT {} HTTP/1.1\r\n\r\n", server.ToString());
    Check(WriteAll(*connection_, {head}, std::chrono::minutes(1)));
    connection_->Expect(http::Incoming::kResponseToHead);
    Check(Complete(*connection_, InAMinute(), [&] { return connection_->ReadHead(); }));
  }
  if (target_.tls) connection_->ConnectTls(target_.tls, server.host);
  Check(Complete(*connection_, InAMinute(), [&] { return connection_->Handshake(); }));
}

double Caller::RoundTrip(const Call& call) {
  std::string answer = call.answer_start;
  for (int i = 0; i < kEventsInAnAnswer; ++i) answer += call.answer_event;
  answer += call.answer_end;
  target_.sink->LayOut(AnswerHead(call) + Chunk(answer) + std::string(http::kLastChunk));
  const auto start = std::chrono::steady_clock::now();
  Ask(call);
  ReadToEnd();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
      .count();
}

std::unique_ptr<http::Connection> Caller::OpenStream(const Call& call) {
  target_.sink->LayOut(AnswerHead(call) + Chunk(call.answer_start), /*hand_over=*/true);
  Ask(call);
  ReadBytes(call.answer_start.size());
  return target_.sink->TakeConnection();
}

void Caller::ReadBytes(size_t size) {
  while (size > 0) {
    if (connection_->done()) throw std::runtime_error("an answer was cut short");
    Check(Complete(*connection_, InAMinute(), [&] { return connection_->ReadBody(); }));
    for (const std::string_view piece : connection_->content()) size -= piece.size();
  }
}

void Caller::ReadToEnd() { Check(ReadWholeBody(*connection_, SIZE_MAX, InAMinute()).status()); }

void Caller::Ask(const Call& call) {
  const std::string head = fmt::format(
      "POST {}{} HTTP/1.1\r\nHost: {}\r\n{}{}Content-Length: {}\r\n\r\n", target_.path_prefix,
      call.path, target_.origin.value_or(target_.address).ToString(), target_.headers, call.headers,
      call.body_bytes);
  std::vector<std::string_view> pieces = call.body;
  pieces.insert(pieces.begin(), head);
  Check(WriteAll(*connection_, std::move(pieces), std::chrono::minutes(1)));
  connection_->Expect(http::Incoming::kResponse);
  Check(Complete(*connection_, InAMinute(), [&] { return connection_->ReadHead(); }));
  if (const int status = connection_->head().status; status != 200) {
    throw std::runtime_error(fmt::format(
        "status {}: {}", status, ReadWholeBody(*connection_, SIZE_MAX, InAMinute()).value_or("")));
  }
}

}  // namespace secateur::bench
