#include "demo/standin/server.h"

#include <condition_variable>
#include <functional>
#include <mutex>
#include <stdexcept>

#include <absl/time/clock.h>

#include "common/base/status.h"
#include "common/base/text.h"
#include "common/http/listener.h"
#include "demo/standin/json.h"
#include "demo/standin/websocket.h"

namespace secateur::standin {
namespace {

Object ToJson(const Tokens& tokens) {
  return {{"input", tokens.input},
          {"cacheRead", tokens.cache_read},
          {"shortWrite", tokens.short_write},
          {"longWrite", tokens.long_write},
          {"output", tokens.output}};
}

Object ToJson(const Bill& bill) {
  return {{"requests", bill.requests},
          {"unpricedRequests", bill.unpriced_requests},
          {"refusedRequests", bill.refused_requests},
          {"tokens", ToJson(bill.tokens)},
          {"nanos", bill.nanos}};
}

Object ToJson(const LogEntry& entry) {
  const Receipt& receipt = entry.receipt;
  const Question& question = receipt.question;
  return {{"method", entry.request.method},
          {"target", entry.request.target},
          {"model", question.model},
          {"tools", Array(question.tools.begin(), question.tools.end())},
          {"deferredTools", Array(question.deferred_tools.begin(), question.deferred_tools.end())},
          {"loadedTools", Array(question.loaded_tools.begin(), question.loaded_tools.end())},
          {"assistantTurns", question.assistant_turns},
          {"thinkingBlocks", question.thinking_blocks},
          {"staleThinkingBlocks", receipt.stale_thinking_blocks},
          {"bytes", receipt.bytes},
          {"status", receipt.status},
          {"error", receipt.error},
          {"tokens", ToJson(receipt.tokens)},
          {"nanos", receipt.nanos.value_or(0)}};
}

class ListeningServer : public Server {
 public:
  explicit ListeningServer(Provider& provider) : provider_(provider) {}
  ~ListeningServer() override {
    Change([this] { stopping_ = true; });
  }

  absl::Status Listen(uint16_t port) {
    http::Routes routes;
    routes.Add("GET", "/standin/bill", [this](const http::Request&) {
      return http::JsonResponse(200, Print(ToJson(provider_.GetBill())));
    });
    routes.Add("GET", "/standin/log", [this](const http::Request&) {
      Array log;
      for (const LogEntry& entry : provider_.Log()) log.push_back(ToJson(entry));
      return http::JsonResponse(200, Print(std::move(log)));
    });
    routes.Add("GET", "/standin/last", [this](const http::Request&) {
      return http::TextResponse(200, provider_.Last().request.body);
    });
    routes.Add("PUT", "/standin/script", [this](const http::Request& request) {
      absl::StatusOr<Script> script = ScriptFromJson(request.body);
      if (!script.ok()) return http::TextResponse(400, std::string(Message(script.status())));
      provider_.SetScript(*std::move(script));
      return http::Response{.status = 204};
    });
    routes.Add("POST", "/standin/release", [this](const http::Request&) {
      Release();
      return http::Response{.status = 204};
    });
    routes.Add("*", "/*", [this](const http::Request& request) { return Relay(request); });
    const http::ListenerOptions options{.address = {"127.0.0.1", port},
                                        .max_body_bytes = 256 << 20,
                                        .max_connections = 2048,
                                        .timeout = std::chrono::minutes(10)};
    ASSIGN_OR_RETURN(listener_, http::Listener::Start(options, std::move(routes)));
    return absl::OkStatus();
  }

  std::string url() const override { return "http://" + listener_->address().ToString(); }

  void Release() override {
    Change([this] { ++releases_; });
  }

 private:
  void Change(const std::function<void()>& change) {
    const std::lock_guard lock(mutex_);
    change();
    changed_.notify_all();
  }

  int64_t releases() {
    const std::lock_guard lock(mutex_);
    return releases_;
  }

  // `releases` is their number when the request came.
  void Await(const Chunk& chunk, int64_t releases) {
    if (!chunk.held && chunk.pause == absl::ZeroDuration()) return;
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, absl::ToChronoMilliseconds(chunk.pause), [&] { return stopping_; });
    changed_.wait(lock, [&] { return stopping_ || !chunk.held || releases_ > releases; });
  }

  bool Deliver(const Request& request, const std::function<void(int)>& on_status,
               const http::Send& send) {
    const int64_t arrived = releases();
    const Response answer = provider_.Handle(request);
    on_status(answer.status);
    for (const Chunk& chunk : answer.chunks) {
      Await(chunk, arrived);
      if (!send(chunk.bytes)) return false;
    }
    return !answer.breaks_off;
  }

  http::Response Relay(const http::Request& request) {
    if (request.path.ends_with("/responses") &&
        EqualsIgnoringCase(request.Header("upgrade"), "websocket")) {
      return AcceptWebSocket(request, std::bind_front(&ListeningServer::Deliver, this));
    }
    const int64_t arrived = releases();
    Response answer =
        provider_.Handle({request.target, request.body, request.headers, request.method});
    Await(answer.chunks.front(), arrived);
    http::Response response{answer.status, answer.headers};
    if (!answer.streamed && !answer.breaks_off) {
      response.body = answer.Body();
      return response;
    }
    response.stream = [this, arrived, answer = std::move(answer)](const http::Send& send) {
      for (const Chunk& chunk : answer.chunks) {
        if (&chunk != &answer.chunks.front()) Await(chunk, arrived);
        if (!send(chunk.bytes)) return;
      }
      if (answer.breaks_off) throw std::runtime_error("the stand-in was told to");
    };
    return response;
  }

  Provider& provider_;
  std::mutex mutex_;
  std::condition_variable changed_;
  int64_t releases_ = 0;
  bool stopping_ = false;
  // Last, so that its handlers have returned before the rest goes.
  std::unique_ptr<http::Listener> listener_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Server>> Server::Start(Provider& provider, uint16_t port) {
  auto server = std::make_unique<ListeningServer>(provider);
  RETURN_IF_ERROR(server->Listen(port));
  return server;
}

}  // namespace secateur::standin
