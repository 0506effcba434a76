#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agent/exchange/exchange.h"
#include "agent/proxy/body_buffer.h"
#include "common/json/document.h"

namespace secateur::agent::proxy {

// The Responses API over one WebSocket, seen as a series of POSTs. Each `response.create` from the
// client is a request, and gets an exchange. Requests with the same `stream_id` form a lane, which
// the provider answers in order, so an event belongs to the oldest open request of its lane. The
// exchange is shown those events as the event stream that a POST would have got. It does no I/O,
// and every exchange that it begins gets its OnEnd, at the latest from EndAll.
class Lanes {
 public:
  // Further requests are not taken until one has been answered.
  static constexpr size_t kMostOpenRequests = 256;

  // The upgrade's head, and what it points to, must outlive this.
  Lanes(Interceptor& interceptor, const RequestHead& upgrade);

  // Takes a text message from the client, and returns the pieces to send in its place. They last
  // until the next call.
  std::vector<std::string_view> FromClient(std::unique_ptr<BodyBuffer> message);

  // Takes a text message from the provider. If that rejects an edit, returns what to send to the
  // provider instead of relaying it.
  std::optional<std::vector<std::string_view>> FromProvider(std::string_view message);

  size_t open_requests() const { return open_requests_; }
  void EndAll(Ending ending);

 private:
  struct Request {
    // Until the answer begins. Null for a response that the provider began by itself.
    std::unique_ptr<BodyBuffer> body;
    std::string made_up_body;
    // May be null.
    std::unique_ptr<Exchange> exchange;
    // The provider forgets a previous response when its successor fails.
    bool continues = false;
    int resends = 0;
    bool answering = false;
    bool wants_events = false;
    // An error came in mid-answer. A `response.failed` may still follow, with the usage.
    bool broke_off = false;
  };
  using Lane = std::deque<Request>;

  Request& Open(Lane& lane);
  void Close(Lane& lane, Ending ending);
  void AdoptSuccessor(Lane& lane, json::Value created);
  static void BeginAnswer(Request& request, int status);
  static void Show(Request& request, std::string_view event);
  std::optional<std::vector<std::string_view>> OnError(Lane& lane, int status,
                                                       std::string_view event);
  std::optional<std::vector<std::string_view>> OnEvent(Lane& lane, json::Value event,
                                                       std::string_view text);

  Interceptor& interceptor_;
  RequestHead head_;
  // By `stream_id`. None is empty.
  std::map<std::string, Lane> lanes_;
  size_t open_requests_ = 0;
  // The last message that was no request.
  std::unique_ptr<BodyBuffer> other_message_;
  // An error may be about such a message, and then sending a request again would run it twice.
  bool errors_are_ambiguous_ = false;
};

}  // namespace secateur::agent::proxy
