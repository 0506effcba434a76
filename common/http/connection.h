#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "common/http/channel.h"
#include "common/http/parser.h"

namespace secateur::http {

// A channel that HTTP/1 messages are read from, in steps that never block. A malformed message
// fails with the parser's error.
class Connection : public Channel {
 public:
  Connection(Socket socket, Incoming first);

  // Once the last message is done.
  void Expect(Incoming next);

  // As AcceptTls, after a CONNECT whose sender may not have waited for the answer.
  void SwitchToTls(const TlsContext& context);

  Flow ReadHead();
  bool has_head() const { return parser_->has_head(); }
  // Lasts until Expect.
  const Head& head() const { return parser_->head(); }

  // Reads as much of the body as has arrived, into wire() and content(). Each lasts until the next
  // read or Fill.
  Flow ReadBody();
  // The bytes as they came, with their chunk framing, and the body's own bytes among them.
  std::string_view wire() const { return wire_; }
  std::span<const std::string_view> content() const { return content_; }

  // For a body of known length, which `into` does not outrun: reads it without a copy.
  Flow ReadBodyInto(std::span<char> into, size_t& size);

  bool done() const { return parser_->done() || ended_by_close_; }

  // Reads ahead without parsing. kMore if there is no room.
  Flow Fill();
  // Read, and not yet parsed.
  std::string_view unread() const { return {buffer_.get() + begin_, end_ - begin_}; }
  void DropUnread();
  // The first `size` bytes of unread() have been used, by a reader of another protocol.
  void Skip(size_t size) { begin_ += size; }

 private:
  Flow Parse();
  Flow FillOrGrow();

  std::unique_ptr<Parser> parser_;
  size_t capacity_ = 16 << 10;
  std::unique_ptr<char[]> buffer_;
  size_t begin_ = 0;
  size_t end_ = 0;
  // How much of unread() the parser has seen, and could not use yet.
  size_t seen_ = 0;
  std::string_view wire_;
  std::vector<std::string_view> content_;
  bool ended_by_close_ = false;
};

}  // namespace secateur::http
