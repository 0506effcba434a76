#include "agent/proxy/upload.h"

#include <algorithm>

#include "common/base/status.h"
#include "common/codec/decoder.h"
#include "common/codec/encoder.h"

namespace secateur::agent::proxy {
namespace {

using codec::Coding;
using http::Flow;

// A body that is only passed through is held up to this size, so that it can be retried.
constexpr size_t kPassedBodyBytes = 256 << 10;
// A client that sends less than this in a span of silence counts as silent.
constexpr uint64_t kDripBytes = 16 << 10;
constexpr std::chrono::milliseconds kBudgetPoll{10};

size_t SizeOf(std::span<const std::string_view> pieces) {
  size_t size = 0;
  for (const std::string_view piece : pieces) size += piece.size();
  return size;
}

// `size_line` keeps text that `pieces` then points to.
void AppendContent(std::vector<std::string_view>& pieces, std::span<const std::string_view> content,
                   bool chunked, std::string& size_line) {
  const size_t size = SizeOf(content);
  if (size == 0) return;
  if (chunked) pieces.push_back(size_line = http::ChunkLine(size));
  pieces.insert(pieces.end(), content.begin(), content.end());
  if (chunked) pieces.push_back(http::kCrlf);
}

}  // namespace

Upload::Upload(Client& client)
    : client_(client),
      head_(client.peer.head()),
      coding_(codec::ParseCoding(head_.Find("content-encoding"))),
      received_(client.shared.bodies),
      decoded_(client.shared.bodies) {}

Task<absl::Status> Upload::Receive(Exchange* exchange) {
  if (!client_.peer.done() && head_.ExpectsContinue()) {
    std::string_view go_on = http::kContinue;
    CO_RETURN_IF_ERROR(co_await client_.Send(std::span(&go_on, 1)));
  }
  const bool reads = exchange != nullptr && coding_.has_value();
  const size_t limit = reads ? client_.limits().edit_bytes : kPassedBodyBytes;
  CO_RETURN_IF_ERROR(co_await Hold(limit));
  whole_ = client_.peer.done();
  if (exchange == nullptr) co_return absl::OkStatus();
  co_return co_await ShowTo(*exchange);
}

Task<absl::Status> Upload::ShowTo(Exchange& exchange) {
  edited_.clear();
  decoded_.Release();
  if (!coding_ || !whole_ || received_.view().size() > client_.limits().edit_bytes) {
    exchange.OnRequestUnread(coding_ ? FailOpen::kTooLarge : FailOpen::kUnknownEncoding);
    co_return absl::OkStatus();
  }
  if (coding_ == Coding::kIdentity && received_.view().size() <= kLargeBodyBytes) {
    co_return Show(exchange);
  }
  absl::Status status;
  const std::function<void()> show = [&] { status = Show(exchange); };
  co_await client_.shared.editors.Run(client_.loop, show);
  co_return status;
}

Task<absl::Status> Upload::Replace(Outgoing outgoing) {
  const std::function<void()> choose = [&] { Choose(outgoing); };
  if (coding_ == Coding::kIdentity) {
    choose();
  } else {
    co_await client_.shared.editors.Run(client_.loop, choose);
  }
  co_return absl::OkStatus();
}

// Stops at the end of the body, or once it has proved longer than `limit`.
Task<absl::Status> Upload::Hold(size_t limit) {
  Peer& peer = client_.peer;
  const Timeout timeout{client_.limits().client_silence, kDripBytes};
  if (head_.content_length) {
    if (peer.done() || *head_.content_length > limit) co_return absl::OkStatus();
    CO_RETURN_IF_ERROR(co_await Reserve(*head_.content_length));
    const auto read = [&] {
      size_t size = 0;
      const Flow flow = peer.ReadBodyInto(received_.room(), size);
      if (flow != Flow::kDone) return flow;
      received_.Commit(size);
      return peer.done() ? Flow::kDone : Flow::kMore;
    };
    co_return co_await client_.Drive(timeout, read);
  }
  // Stops, with the chunks unread in hand, if the budget has no room for them.
  bool stalled = false;
  const auto read = [&] {
    if (!stalled) {
      if (const Flow flow = peer.ReadBody(); flow != Flow::kDone) return flow;
    }
    stalled = !received_.Reserve(received_.view().size() + SizeOf(peer.content()));
    if (stalled) return Flow::kDone;
    for (const std::string_view piece : peer.content()) received_.Append(piece);
    return peer.done() || received_.view().size() > limit ? Flow::kDone : Flow::kMore;
  };
  while (true) {
    CO_RETURN_IF_ERROR(co_await client_.Drive(timeout, read));
    if (!stalled) co_return absl::OkStatus();
    client_.reading_ahead = false;
    absl::Status status = co_await Reserve(received_.view().size() + SizeOf(peer.content()));
    client_.reading_ahead = true;
    CO_RETURN_IF_ERROR(status);
  }
}

// Passing the body on unedited instead would change a running conversation's tools.
Task<absl::Status> Upload::Reserve(size_t total) {
  if (received_.Reserve(total)) co_return absl::OkStatus();
  const Instant deadline = After(client_.limits().budget_wait);
  while (!received_.Reserve(total)) {
    if (std::chrono::steady_clock::now() >= deadline) co_return OverBudget();
    absl::Status status = co_await client_.Sleep(After(kBudgetPoll));
    if (absl::IsCancelled(status)) co_return status;
  }
  co_return absl::OkStatus();
}

absl::Status Upload::Show(Exchange& exchange) {
  if (coding_ == Coding::kIdentity) {
    Choose(exchange.OnRequest(received_.view()));
    return absl::OkStatus();
  }
  const auto decoder = codec::Decoder::Create(*coding_, client_.limits().edit_bytes);
  bool over_budget = false;
  absl::Status status = decoder->Feed(received_.view(), [&](std::string_view piece) {
    over_budget = !decoded_.Append(piece);
    return over_budget ? OverBudget() : absl::OkStatus();
  });
  if (over_budget) return status;
  if (status.ok() && decoder->complete()) {
    Choose(exchange.OnRequest(decoded_.view()));
  } else {
    decoded_.Release();
    exchange.OnRequestUnread(absl::IsResourceExhausted(status) ? FailOpen::kTooLarge
                                                               : FailOpen::kBadEncoding);
  }
  return absl::OkStatus();
}

void Upload::Choose(Outgoing outgoing) {
  if (outgoing.empty() || coding_ == Coding::kIdentity) {
    edited_.assign(outgoing.begin(), outgoing.end());
  } else {
    recoded_ = codec::Encode(*coding_, outgoing);
    edited_ = {recoded_};
  }
}

BodyFraming Upload::framing() const {
  if (!edited_.empty()) return {.length = SizeOf(edited_), .edited = true};
  if (whole_ && head_.chunked) return {.length = received_.view().size()};
  return {.length = head_.content_length, .chunked = head_.chunked};
}

std::vector<std::string_view> Upload::body() const {
  return edited_.empty() ? std::vector{received_.view()} : edited_;
}

Task<absl::Status> Upload::Send(Peer& upstream, std::string_view head,
                                absl::FunctionRef<bool()> answered) {
  fully_sent_ = interrupted_ = false;
  const bool chunked = framing().chunked;
  const std::string_view received = received_.view();
  std::string size_line;
  std::vector<std::string_view> pieces;
  pieces.reserve(edited_.size() + 2);
  pieces.push_back(head);
  AppendContent(pieces, edited_.empty() ? std::span(&received, 1) : Outgoing(edited_), chunked,
                size_line);
  CO_RETURN_IF_ERROR(co_await Write(upstream, pieces, answered));

  Peer& peer = client_.peer;
  if (!whole_) received_.Release();
  const auto read = [&] { return peer.ReadBody(); };
  while (!interrupted_ && !peer.done()) {
    CO_RETURN_IF_ERROR(
        co_await client_.Drive(Timeout::Silence(client_.limits().client_silence), read));
    AppendContent(pieces, peer.content(), chunked, size_line);
    if (chunked && peer.done()) pieces.push_back(http::kLastChunk);
    client_.reading_ahead = false;
    absl::Status status = co_await Write(upstream, pieces, answered);
    client_.reading_ahead = true;
    CO_RETURN_IF_ERROR(status);
  }
  fully_sent_ = !interrupted_;
  co_return absl::OkStatus();
}

// Empties `pieces`.
Task<absl::Status> Upload::Write(Peer& upstream, std::vector<std::string_view>& pieces,
                                 absl::FunctionRef<bool()> answered) {
  std::span<std::string_view> unsent = pieces;
  const auto write = [&] {
    const Flow flow = upstream.Write(unsent);
    if (flow == Flow::kDone || flow == Flow::kMore) return flow;
    // A provider may refuse a request by its head, and read no further.
    if (flow == Flow::kFailed) upstream.MarkReadable();
    interrupted_ = answered();
    if (interrupted_) return Flow::kDone;
    return upstream.error().ok() ? flow : Flow::kFailed;
  };
  absl::Status status =
      co_await client_.Drive(upstream, Timeout::Silence(client_.limits().upstream_silence), write);
  pieces.clear();
  co_return status;
}

void Upload::Release() {
  received_.Release();
  decoded_.Release();
  std::string().swap(recoded_);
  std::vector<std::string_view>().swap(edited_);
}

}  // namespace secateur::agent::proxy
