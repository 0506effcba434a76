#include "common/http/parser.h"

#include <optional>

#include <boost/beast/http/basic_parser.hpp>

#include "common/base/status.h"
#include "common/base/text.h"

namespace secateur::http {
namespace {

namespace beast = boost::beast;
using beast::error_code;

// Beast's views last only for a call, so a head's text is copied. Reused from message to message.
struct HeadStore {
  std::string text;
  // Of the start line's two strings, then of each header's name and value.
  std::vector<size_t> sizes;
  Head head;

  void Add(std::string_view first, std::string_view second) {
    text.append(first).append(second);
    sizes.push_back(first.size());
    sizes.push_back(second.size());
  }
};

template <bool kIsRequest>
class Message final : public beast::http::basic_parser<kIsRequest> {
 public:
  explicit Message(HeadStore& store) : store_(store) {
    store.text.clear();
    store.sizes.clear();
    store.head.fields.clear();
    this->header_limit(kMaxHeadBytes);
    this->body_limit(boost::none);
  }

  std::vector<std::string_view>* body = nullptr;

 private:
  void on_request_impl(beast::http::verb, beast::string_view method, beast::string_view target,
                       int version, error_code&) override {
    store_.Add(method, target);
    store_.head.http11 = version == 11;
  }

  void on_response_impl(int status, beast::string_view reason, int version, error_code&) override {
    store_.Add({}, reason);
    store_.head.status = status;
    store_.head.http11 = version == 11;
  }

  // Beast lets a length that is given twice, and codings other than `chunked`, pass.
  void on_field_impl(beast::http::field known, beast::string_view name, beast::string_view value,
                     error_code& error) override {
    if (this->is_header_done()) return;  // A trailer.
    store_.Add(name, value);
    if (known == beast::http::field::content_length) {
      if (kIsRequest && (has_length_ || value.contains(','))) {
        error = beast::http::error::multiple_content_length;
      }
      has_length_ = true;
    } else if (known == beast::http::field::transfer_encoding &&
               (!EqualsIgnoringCase(value, "chunked") || !store_.head.http11)) {
      error = beast::http::error::bad_transfer_encoding;
    }
  }

  // Current Boost hands trailers to this instead. Debian's has no such function to override.
  void on_trailer_field_impl(beast::http::field, beast::string_view, beast::string_view,
                             error_code&) {}

  void on_header_impl(error_code&) override {
    Head& head = store_.head;
    std::string_view text = store_.text;
    auto size = store_.sizes.begin();
    const auto take = [&] {
      const std::string_view taken = text.substr(0, *size++);
      text.remove_prefix(taken.size());
      return taken;
    };
    head.method = take();
    (kIsRequest ? head.target : head.reason) = take();
    while (size != store_.sizes.end()) head.fields.push_back({take(), take()});
    head.keep_alive = this->keep_alive();
    head.chunked = this->chunked();
    const boost::optional<uint64_t> length = this->content_length();
    head.content_length = length ? std::optional(*length) : std::nullopt;
  }

  size_t on_body_impl(beast::string_view data, error_code&) override {
    body->push_back(data);
    return data.size();
  }

  size_t on_chunk_body_impl(uint64_t, beast::string_view data, error_code& error) override {
    return on_body_impl(data, error);
  }

  void on_body_init_impl(const boost::optional<uint64_t>&, error_code&) override {}
  void on_chunk_header_impl(uint64_t, beast::string_view, error_code&) override {}
  void on_finish_impl(error_code&) override {}

  HeadStore& store_;
  bool has_length_ = false;
};

template <bool kIsRequest>
class BeastParser final : public Parser {
 public:
  void Restart(Incoming next) override {
    message_.emplace(store_);
    message_->skip(next == Incoming::kResponseToHead);
    head_bytes_ = 0;
  }

  absl::StatusOr<size_t> Feed(std::string_view input,
                              std::vector<std::string_view>& body) override {
    const bool in_head = !has_head();
    message_->body = &body;
    message_->eager(!in_head);
    error_code error;
    const size_t used = message_->put(boost::asio::buffer(input.data(), input.size()), error);
    const bool needs_more = error == beast::http::error::need_more;
    if (in_head) head_bytes_ += used;
    const size_t pending = (in_head ? head_bytes_ : 0) + (needs_more ? input.size() - used : 0);
    if (error == beast::http::error::header_limit || pending > kMaxHeadBytes) {
      return absl::OutOfRangeError(
          fmt::format("the headers are larger than {} KiB", kMaxHeadBytes >> 10));
    }
    if (error && !needs_more) return Invalid("malformed HTTP: {}", error.message());
    return used;
  }

  bool has_head() const override { return message_->is_header_done(); }
  const Head& head() const override { return store_.head; }
  bool done() const override { return message_->is_done(); }
  bool runs_to_close() const override { return message_->need_eof(); }

 private:
  HeadStore store_;
  std::optional<Message<kIsRequest>> message_;
  size_t head_bytes_ = 0;
};

}  // namespace

std::unique_ptr<Parser> Parser::Create(Incoming first) {
  std::unique_ptr<Parser> parser;
  if (first == Incoming::kRequest) {
    parser = std::make_unique<BeastParser<true>>();
  } else {
    parser = std::make_unique<BeastParser<false>>();
  }
  parser->Restart(first);
  return parser;
}

}  // namespace secateur::http
