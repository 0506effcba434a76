#include "cli/audit/mcp_transport.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>

#include <absl/time/clock.h>
#include <boost/url.hpp>

#include "agent/meter/sse.h"
#include "common/base/status.h"
#include "common/base/text.h"
#include "common/http/client.h"
#include "common/http/message/status.h"
#include "common/http/message/url.h"

namespace secateur::audit {
namespace {

constexpr int kMaxRedirects = 5;

absl::StatusOr<std::string> WithinOrigin(const std::string& base, std::string_view reference) {
  const auto from = boost::urls::parse_uri(Trim(base));
  const auto to = boost::urls::parse_uri_reference(Trim(reference));
  boost::urls::url resolved;
  if (!from || !to || !boost::urls::resolve(*from, *to, resolved)) {
    return Invalid("points to something that is not a URL");
  }
  std::string target(resolved.buffer());
  ASSIGN_OR_RETURN(const http::Url before, http::ParseUrl(base));
  ASSIGN_OR_RETURN(const http::Url after, http::ParseUrl(target));
  if (before.tls == after.tls && before.address == after.address) return target;
  return Invalid("points to another origin; if you trust it, use that URL: {}",
                 Printable(after.ToString()));
}

// Leaves the last URL in `request`.
absl::StatusOr<http::ClientResponse> Fetch(http::ClientRequest& request, absl::Time deadline) {
  for (int redirects = 0; redirects <= kMaxRedirects; ++redirects) {
    request.timeout =
        absl::ToChronoMilliseconds(std::max(deadline - absl::Now(), absl::Milliseconds(1)));
    ASSIGN_OR_RETURN(http::ClientResponse response, http::Fetch(request));
    if (response.status == 401 || response.status == 403) {
      return absl::PermissionDeniedError(fmt::format(
          "HTTP {}; give it a token with --header 'Authorization: Bearer ...'", response.status));
    }
    if (response.status / 100 != 3 || response.Header("location").empty()) return response;
    ASSIGN_OR_RETURN(request.url, WithinOrigin(request.url, response.Header("location")));
  }
  return Invalid("redirects more than {} times", kMaxRedirects);
}

absl::Status Accepted(std::string_view what, const http::ClientResponse& response) {
  if (http::Succeeded(response.status)) return absl::OkStatus();
  const bool wrong_place = response.status == 404 || response.status == 405;
  return absl::FailedPreconditionError(
      fmt::format("{} got HTTP {}{}", what, response.status,
                  wrong_place ? "; an endpoint's URL often ends in /mcp or /sse" : ""));
}

class Stdio final : public Transport {
 public:
  explicit Stdio(std::unique_ptr<Child> child) : child_(std::move(child)) {}

  absl::Status Tell(const Message& message) override {
    child_->WriteLine(message.text);
    return absl::OkStatus();
  }

  absl::Status Ask(const Message& message, Receiver receive) override {
    child_->WriteLine(message.text);
    while (true) {
      ASSIGN_OR_RETURN(const std::string line, child_->ReadLine());
      if (receive(line)) return absl::OkStatus();
    }
  }

 private:
  std::unique_ptr<Child> child_;
};

class StreamableHttp final : public Transport {
 public:
  StreamableHttp(const McpServer& server, absl::Time deadline)
      : server_(server), deadline_(deadline), url_(server.url) {}

  ~StreamableHttp() override {
    if (session_id_.empty()) return;
    http::ClientRequest request = Request("DELETE", {.version = version_});
    Fetch(request, deadline_).IgnoreError();
  }

  absl::Status Tell(const Message& message) override {
    return Ask(message, [](std::string_view) { return false; });
  }

  // The answer is one JSON text, or an event of a stream that need not end with it.
  absl::Status Ask(const Message& message, Receiver receive) override {
    version_ = message.version;
    http::ClientRequest request = Request("POST", message);
    std::string body;
    bool answered = false;
    agent::SseSplitter events(kMaxAnswerBytes);
    const auto take = [&](std::string_view data) { answered = answered || receive(data); };
    request.on_data = [&](std::string_view piece) {
      body += piece;
      events.Feed(piece, take);
      return !answered && body.size() <= kMaxAnswerBytes;
    };
    ASSIGN_OR_RETURN(const http::ClientResponse response, Fetch(request, deadline_));
    url_ = request.url;
    events.Finish(take);
    take(body + response.body);
    if (session_id_.empty()) session_id_ = response.Header("mcp-session-id");
    return answered ? absl::OkStatus() : Accepted(message.method, response);
  }

 private:
  http::ClientRequest Request(const std::string& verb, const Message& message) const {
    http::ClientRequest request{
        .method = verb, .url = url_, .headers = server_.headers, .body = message.text};
    const auto add = [&](const char* name, const std::string& value) {
      if (!value.empty()) request.headers.emplace_back(name, Printable(value));
    };
    add("Content-Type", "application/json");
    add("Accept", "application/json, text/event-stream");
    add("Mcp-Session-Id", session_id_);
    add("MCP-Protocol-Version", message.version);
    add("Mcp-Method", message.method);
    return request;
  }

  const McpServer& server_;
  const absl::Time deadline_;
  std::string url_;
  std::string session_id_;
  std::string version_;
};

class Sse final : public Transport {
 public:
  Sse(const McpServer& server, absl::Time deadline)
      : server_(server),
        deadline_(deadline),
        listener_(std::async(std::launch::async, [this] { Listen(); })) {}

  ~Sse() override { closing_ = true; }

  absl::Status AwaitEndpoint() {
    ASSIGN_OR_RETURN(const std::string endpoint, NextEvent());
    ASSIGN_OR_RETURN(endpoint_, WithinOrigin(stream_url_, endpoint));
    return absl::OkStatus();
  }

  absl::Status Tell(const Message& message) override {
    http::ClientRequest request{
        .method = "POST", .url = endpoint_, .headers = server_.headers, .body = message.text};
    request.headers.emplace_back("Content-Type", "application/json");
    ASSIGN_OR_RETURN(const http::ClientResponse response, Fetch(request, deadline_));
    return Accepted(message.method, response);
  }

  absl::Status Ask(const Message& message, Receiver receive) override {
    RETURN_IF_ERROR(Tell(message));
    while (true) {
      ASSIGN_OR_RETURN(const std::string event, NextEvent());
      if (receive(event)) return absl::OkStatus();
    }
  }

 private:
  void Listen() {
    http::ClientRequest request{.url = server_.url, .headers = server_.headers};
    request.headers.emplace_back("Accept", "text/event-stream");
    request.cancelled = [this] { return closing_.load(); };
    agent::SseSplitter splitter(kMaxAnswerBytes);
    size_t received = 0;
    request.on_data = [&](std::string_view piece) {
      const std::scoped_lock lock(mutex_);
      if (received == 0) stream_url_ = request.url;
      received += piece.size();
      splitter.Feed(piece, [&](std::string_view data) { events_.emplace_back(data); });
      changed_.notify_one();
      return received <= kMaxAnswerBytes;
    };
    const absl::StatusOr<http::ClientResponse> response = Fetch(request, deadline_);
    const std::scoped_lock lock(mutex_);
    end_ = response.ok() ? Accepted("its event stream", *response) : response.status();
    end_.Update(absl::UnavailableError("its event stream ended without an answer"));
    changed_.notify_one();
  }

  absl::StatusOr<std::string> NextEvent() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return !events_.empty() || !end_.ok(); });
    if (events_.empty()) return end_;
    std::string event = std::move(events_.front());
    events_.pop_front();
    return event;
  }

  const McpServer& server_;
  const absl::Time deadline_;
  // After any redirects; set once, before the first event.
  std::string stream_url_;
  std::string endpoint_;
  std::atomic<bool> closing_ = false;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::string> events_;
  // Why no more events will come; OK until then.
  absl::Status end_;
  // Last, so that it is waited for while the rest still stands.
  std::future<void> listener_;
};

}  // namespace

OpenedTransport OpenStdio(const McpServer& server, absl::Time deadline) {
  if (server.launch.arguments.empty()) return Invalid("has neither a command nor a URL");
  ASSIGN_OR_RETURN(std::unique_ptr<Child> child,
                   Child::Start(server.launch, server.folder, deadline));
  return std::make_unique<Stdio>(std::move(child));
}

OpenedTransport OpenStreamableHttp(const McpServer& server, absl::Time deadline) {
  return std::make_unique<StreamableHttp>(server, deadline);
}

OpenedTransport OpenSse(const McpServer& server, absl::Time deadline) {
  auto transport = std::make_unique<Sse>(server, deadline);
  RETURN_IF_ERROR(transport->AwaitEndpoint());
  return transport;
}

}  // namespace secateur::audit
