#include "agent/proxy/download.h"

#include <vector>

#include "agent/proxy/rewrite.h"

namespace secateur::agent::proxy {
namespace {

using http::Flow;

constexpr size_t kMaxRejectionBytes = 256 << 10;

}  // namespace

Download::Download(Client& client, Peer& upstream)
    : client_(client),
      upstream_(upstream),
      coding_(codec::ParseCoding(upstream.head().Find("content-encoding"))),
      chunked_(upstream.head().chunked && client.peer.head().http11),
      delimited_(chunked_ || upstream.done() || upstream.head().content_length.has_value()) {}

Task<absl::StatusOr<std::optional<std::string>>> Download::HoldBack() {
  std::optional<std::string> body;
  while (!upstream_.done()) {
    if (held_wire_.size() > kMaxRejectionBytes) co_return body;
    CO_RETURN_IF_ERROR(co_await ReadMore());
    held_wire_ += upstream_.wire();
    for (const std::string_view piece : upstream_.content()) held_content_ += piece;
  }
  if (coding_) {
    auto decoded = codec::Decode(*coding_, held_content_, kMaxRejectionBytes);
    if (decoded.ok()) body = *std::move(decoded);
  }
  co_return body;
}

void Download::ShowTo(Exchange& exchange) {
  const std::vector<Header> headers = HeadersOf(upstream_.head());
  if (!exchange.OnResponseHead({upstream_.head().status, headers}) || !coding_) return;
  exchange_ = &exchange;
  if (coding_ != codec::Coding::kIdentity) {
    decoder_ = codec::Decoder::Create(*coding_, client_.limits().decoded_response_bytes);
  }
}

Task<absl::Status> Download::Relay(bool keep_alive) {
  std::string head = ClientHead(upstream_.head(), chunked_, keep_alive);
  std::vector<std::string_view> pieces;
  pieces.reserve(4);
  pieces.push_back(head);
  pieces.push_back(chunked_ ? held_wire_ : held_content_);
  // What came with the head leaves with it, but the head waits for nothing.
  const Flow first = upstream_.ReadBody();
  while (true) {
    if (chunked_) {
      pieces.push_back(upstream_.wire());
    } else {
      pieces.insert(pieces.end(), upstream_.content().begin(), upstream_.content().end());
    }
    absl::Status sent = co_await client_.Send(pieces);
    pieces.clear();
    if (!head.empty()) {
      std::string().swap(head);
      Meter(held_content_);
    }
    for (const std::string_view piece : upstream_.content()) Meter(piece);
    CO_RETURN_IF_ERROR(sent);
    if (first == Flow::kFailed) co_return upstream_.error();
    if (upstream_.done()) co_return absl::OkStatus();
    CO_RETURN_IF_ERROR(co_await ReadMore());
  }
}

Task<absl::Status> Download::ReadMore() {
  const auto read = [&] { return upstream_.ReadBody(); };
  co_return co_await client_.Drive(upstream_, Timeout::Silence(client_.limits().upstream_silence),
                                   read);
}

void Download::Meter(std::string_view content) {
  if (exchange_ == nullptr || content.empty()) return;
  if (!decoder_) {
    exchange_->OnResponseData(content);
    return;
  }
  const absl::Status status = decoder_->Feed(content, [this](std::string_view decoded) {
    exchange_->OnResponseData(decoded);
    return absl::OkStatus();
  });
  if (!status.ok()) {
    exchange_ = nullptr;
    decoder_.reset();
  }
}

}  // namespace secateur::agent::proxy
