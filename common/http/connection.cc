#include "common/http/connection.h"

#include <cstring>

namespace secateur::http {

Connection::Connection(Socket socket, Incoming first)
    : Channel(std::move(socket)),
      parser_(Parser::Create(first)),
      buffer_(std::make_unique_for_overwrite<char[]>(capacity_)) {}

void Connection::Expect(Incoming next) {
  parser_->Restart(next);
  seen_ = 0;
}

void Connection::SwitchToTls(const TlsContext& context) {
  PutBack(unread());
  DropUnread();
  AcceptTls(context);
}

Flow Connection::ReadHead() {
  if (has_head()) return Flow::kDone;
  const Flow flow = Parse();
  return flow == Flow::kDone && !has_head() ? Flow::kMore : flow;
}

Flow Connection::ReadBody() {
  wire_ = {};
  content_.clear();
  if (done()) return Flow::kDone;
  const Flow flow = Parse();
  ended_by_close_ = flow == Flow::kFailed && closed() && parser_->runs_to_close();
  return ended_by_close_ ? Flow::kDone : flow;
}

Flow Connection::ReadBodyInto(std::span<char> into, size_t& size) {
  size = unread().copy(into.data(), into.size());
  begin_ += size;
  if (size == 0) {
    if (const Flow flow = Read(into, size); flow != Flow::kDone) return flow;
  }
  content_.clear();
  const absl::StatusOr<size_t> used = parser_->Feed({into.data(), size}, content_);
  if (done()) PresumeDrained();
  return used.ok() ? Flow::kDone : Fail(used.status());
}

Flow Connection::Fill() {
  if (begin_ > 0) {
    std::memmove(buffer_.get(), buffer_.get() + begin_, end_ - begin_);
    end_ -= std::exchange(begin_, 0);
  }
  if (end_ == capacity_) return Flow::kMore;
  size_t size = 0;
  const Flow flow = Read({buffer_.get() + end_, capacity_ - end_}, size);
  if (flow == Flow::kDone) end_ += size;
  return flow;
}

void Connection::DropUnread() { begin_ = end_ = seen_ = 0; }

// The parser fails before it leaves kMaxHeadBytes unused, which bounds the growth.
Flow Connection::FillOrGrow() {
  if (unread().size() == capacity_) {
    auto larger = std::make_unique_for_overwrite<char[]>(2 * capacity_);
    std::memcpy(larger.get(), buffer_.get(), capacity_);
    buffer_ = std::move(larger);
    capacity_ *= 2;
  }
  return Fill();
}

Flow Connection::Parse() {
  if (unread().size() == seen_) {
    if (const Flow flow = FillOrGrow(); flow != Flow::kDone) return flow;
  }
  const bool in_head = !has_head();
  const std::string_view input = unread();
  const absl::StatusOr<size_t> used = parser_->Feed(input, content_);
  if (!used.ok()) return Fail(used.status());
  const size_t examined = done() || (in_head && has_head()) ? *used : input.size();
  wire_ = input.substr(0, examined).substr(std::min(seen_, examined));
  seen_ = examined - *used;
  begin_ += *used;
  return Flow::kDone;
}

}  // namespace secateur::http
