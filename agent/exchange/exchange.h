#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "agent/exchange/fail_open.h"
#include "agent/exchange/head.h"

// What the proxy, which knows HTTP, asks of the pipeline, which knows LLM requests.
// Bodies here are always plain: the proxy undoes transfer and content codings.
namespace secateur::agent {

// The body to send, as a gather list that lasts until the exchange's next call.
// No pieces at all means the client's own bytes and headers.
using Outgoing = std::span<const std::string_view>;

// A bound for the proxy, above what any exchange asks for.
inline constexpr int kMaxResends = 128;

enum class Ending {
  kComplete,
  kClientLeft,
  // No answer, or one that broke off.
  kUpstreamFailed,
};

// One request and its answer. Calls never overlap, never block on I/O and never throw, and come in
// the order below. OnEnd always comes, and last.
class Exchange {
 public:
  virtual ~Exchange() = default;

  // `body` lasts until OnResponseHead or OnEnd. Takes time in proportion to its size, and may be
  // called on another thread than the rest.
  virtual Outgoing OnRequest(std::string_view body) = 0;
  // In place of OnRequest, for a body that passes unread.
  virtual void OnRequestUnread(FailOpen reason) = 0;

  // Whether an answer with this status should be held back and shown to OnRejection.
  virtual bool MayResend(int status) const = 0;
  // What to send in the rejected request's place, or nullopt to relay the rejection.
  virtual std::optional<Outgoing> OnRejection(int status, std::string_view answer) = 0;
  // After nullopt: if not empty, the client gets a 400 with this message in the rejection's place.
  virtual std::string_view Explanation() const { return {}; }

  // The answer that the client gets. Returns whether OnResponseData is wanted.
  virtual bool OnResponseHead(const ResponseHead& head) = 0;
  // Cut at any byte. The client has been sent these bytes already.
  virtual void OnResponseData(std::string_view data) = 0;

  virtual void OnEnd(Ending ending) = 0;
};

// Thread-safe.
class Interceptor {
 public:
  virtual ~Interceptor() = default;

  // Null for a request that is only passed through. What `head` points to lasts until the
  // exchange's OnResponseHead or OnEnd.
  virtual std::unique_ptr<Exchange> Begin(const RequestHead& head) = 0;

  // Whether a WebSocket here carries the Responses API, each of whose requests is then shown to
  // Begin as a POST. Any other passes unread.
  virtual bool ReadsWebSocket(const RequestHead& head) const = 0;

  // A JSON body for an error of the agent's own, in the shape that the client expects.
  virtual std::string ErrorBody(const RequestHead& head, int status,
                                std::string_view message) const = 0;
};

}  // namespace secateur::agent
