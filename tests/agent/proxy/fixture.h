#pragma once

#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "agent/proxy/proxy.h"
#include "tests/harness/process.h"
#include "tests/support/status.h"
#include "tests/support/wire/wire.h"

namespace secateur::agent {

// What one exchange was told.
struct Transcript {
  std::string path;
  // The body's size and its start, or "unread: REASON".
  size_t request_size = 0;
  std::string request;
  std::vector<std::string> rejections;
  int status = 0;
  std::string response;
  Ending ending = Ending::kComplete;
};

// Takes up the paths that end in /messages and a WebSocket at /responses, and cuts each "CUT" out
// of their bodies unless that would spoil a signature. It answers a 400 that says "resend" with the
// original.
class FakeInterceptor final : public Interceptor {
 public:
  std::unique_ptr<Exchange> Begin(const RequestHead& head) override;
  bool ReadsWebSocket(const RequestHead& head) const override;
  std::string ErrorBody(const RequestHead& head, int status,
                        std::string_view message) const override;

  // Waits for the next exchange to end.
  Transcript Next();

  // Called within OnRequest.
  std::function<void(std::string_view)> on_request;

 private:
  friend class FakeExchange;
  std::mutex mutex_;
  std::vector<Transcript> ended_;
};

std::string Post(std::string_view body, std::string_view headers = "",
                 std::string_view path = "/up/messages");
std::string Answer(std::string_view body, std::string_view headers = "",
                   std::string_view status = "200 OK");
std::string Chunk(std::string_view data);
inline constexpr std::string_view kChunkedPost =
    "POST /up/messages HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n";
inline constexpr std::string_view kChunkedAnswer =
    "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n";

// A proxy on one loop, whose only upstream, `up`, the test plays by hand.
class ProxyTest : public ::testing::Test {
 protected:
  ProxyTest();

  // Starts the proxy at its first call.
  testing::Wire Connect();
  // Sends `request`, and returns the upstream's end once that has read it all.
  testing::Wire Deliver(testing::Wire& client, std::string_view request);
  testing::WireMessage AnswerTo(std::string_view request);

  testing::WireServer upstream_;
  FakeInterceptor interceptor_;
  ProxyOptions options_;
  std::unique_ptr<Proxy> proxy_;
  // What Deliver saw arrive.
  testing::WireMessage delivered_;
};

}  // namespace secateur::agent
