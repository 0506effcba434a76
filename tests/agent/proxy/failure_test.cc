#include <future>
#include <latch>
#include <thread>

#include <sys/resource.h>
#include <unistd.h>

#include "common/codec/encoder.h"
#include "tests/agent/proxy/fixture.h"

namespace secateur::agent {
namespace {

using namespace std::chrono_literals;
using ::testing::HasSubstr;
using testing::Wire;
using testing::WireMessage;

TEST_F(ProxyTest, NamesWhyAnUpstreamIsUnreachable) {
  const http::Address closed = testing::WireServer().address();
  options_.settings.upstreams["up"].address = closed;
  const WireMessage answer = AnswerTo(Post("{}", "", "/up/messages?key=SECRET"));
  EXPECT_EQ(answer.status, 502);
  EXPECT_EQ(answer.body,
            "[/messages 502] secateur: cannot reach " + closed.ToString() + ": Connection refused");
  EXPECT_EQ(interceptor_.Next().ending, Ending::kUpstreamFailed);
  EXPECT_EQ(proxy_->counters().upstream_failures, 1);
}

TEST_F(ProxyTest, Answers502ForAnUpstreamThatSpeaksNoHttp) {
  for (const std::string& junk :
       {std::string("SSH-2.0\r\n\r\n"), "HTTP/1.1 200 OK\r\nEndless: " + std::string(70'000, 'e'),
        std::string("HTTP/1.1 200 OK\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\n")}) {
    Wire client = Connect();
    Wire server = Deliver(client, Post("{}"));
    server.TrySend(junk);
    EXPECT_EQ(client.Read().status, 502);
  }
}

TEST_F(ProxyTest, CancelsTheUpstreamCallWhenTheClientLeaves) {
  for (const bool mid_stream : {false, true}) {
    Wire client = Connect();
    Wire server = Deliver(client, Post("{}"));
    if (mid_stream) {
      server.Send(std::string(kChunkedAnswer) + Chunk("start"));
      client.ReadHead();
      client.Reset();
    } else {
      client.Close();
    }
    EXPECT_EQ(server.ReadToClose(), "");
    const Transcript seen = interceptor_.Next();
    EXPECT_EQ(seen.ending, Ending::kClientLeft);
    EXPECT_EQ(seen.response, mid_stream ? "start" : "");
  }
}

TEST_F(ProxyTest, NeverPassesABrokenAnswerOffAsWhole) {
  for (const std::string& start : {std::string(kChunkedAnswer) + Chunk("start"),
                                   std::string("HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nstart"),
                                   std::string("HTTP/1.1 200 OK\r\n\r\nstart")}) {
    Wire client = Connect();
    Wire server = Deliver(client, Post("{}"));
    server.Send(start);
    client.ReadHead();
    EXPECT_EQ(client.ReadBody(5), "start");
    server.Reset();
    EXPECT_TRUE(absl::IsUnavailable(client.ReadRest().status()));
    EXPECT_EQ(interceptor_.Next().ending, Ending::kUpstreamFailed);
  }
}

TEST_F(ProxyTest, LimitsSilenceAndNotTotalTime) {
  options_.limits.upstream_silence = 1500ms;
  options_.limits.client_silence = options_.limits.client_idle = options_.limits.connect = 900ms;
  Wire client = Connect();
  Wire server = Deliver(client, Post("{}"));
  server.Send(kChunkedAnswer);
  client.ReadHead();
  for (int i = 0; i < 20; ++i) {
    std::this_thread::sleep_for(100ms);
    server.Send(Chunk("ping"));
    ASSERT_EQ(client.ReadBody(4), "ping");
  }
  const auto last_ping = std::chrono::steady_clock::now();
  EXPECT_FALSE(client.ReadRest().ok());
  EXPECT_GT(std::chrono::steady_clock::now() - last_ping, options_.limits.client_silence);
  EXPECT_EQ(interceptor_.Next().ending, Ending::kUpstreamFailed);
}

TEST_F(ProxyTest, Answers504ForAnUpstreamThatNeverAnswers) {
  options_.limits.upstream_silence = 50ms;
  EXPECT_EQ(AnswerTo(Post("{}")).status, 504);
}

TEST_F(ProxyTest, DropsClientsThatAreIdleOrStall) {
  options_.limits.client_silence = options_.limits.client_idle = 50ms;
  for (const std::string& start :
       {std::string(), std::string("POST /up"), Post("12345").substr(0, 68)}) {
    Wire client = Connect();
    client.Send(start);
    EXPECT_EQ(client.ReadToClose(), "");
  }
  Wire dripping = Connect();
  dripping.Send("POST /up/messages HTTP/1.1\r\nContent-Length: 100000\r\n\r\n");
  EXPECT_TRUE(testing::WaitUntil([&] { return !dripping.TrySend("x"); }));
  EXPECT_TRUE(testing::WaitUntil([&] { return proxy_->counters().held_body_bytes == 0; }));
  EXPECT_FALSE(upstream_.HasCaller());
}

TEST_F(ProxyTest, PausesTheUpstreamWhileTheClientDoesNotRead) {
  Wire client = Connect();
  Wire server = Deliver(client, "GET /up/file HTTP/1.1\r\n\r\n");
  server.Send("HTTP/1.1 200 OK\r\nContent-Length: 1000000000\r\n\r\n");
  const std::string megabyte(1 << 20, 'm');
  size_t sent = 0;
  while (sent < 200 && server.TrySend(megabyte, 200ms)) ++sent;
  EXPECT_LT(sent, 200) << "the kernel's buffers alone hold far less";
  client.ReadHead();
  EXPECT_GE(client.ReadBody(sent << 20).size(), sent << 20);
}

TEST_F(ProxyTest, DialsAnewAfterTheUpstreamClosedAnIdleConnection) {
  Wire client = Connect();
  for (int i = 0; i < 3; ++i) {
    Deliver(client, Post("{}")).Send(Answer("fine"));
    EXPECT_EQ(client.Read().body, "fine");
  }
}

// The loop is held up within OnRequest, so that it learns of the close only by writing.
TEST_F(ProxyTest, RetriesWhenTheCloseProvablyCameBeforeTheRequest) {
  std::optional<Wire> first;
  std::latch closed(1);
  interceptor_.on_request = [&](std::string_view body) {
    if (body != "second") return;
    first->Close();
    closed.count_down();
  };
  Wire client = Connect();
  first = Deliver(client, Post("first"));
  first->Send(Answer("1"));
  client.Read();
  client.Send(Post("second"));
  closed.wait();
  Wire server = upstream_.Accept();
  EXPECT_EQ(server.Read().body, "second");
  server.Send(Answer("2"));
  EXPECT_EQ(client.Read().body, "2");
}

TEST_F(ProxyTest, NeverRetriesARequestThatArrived) {
  for (const bool reset : {false, true}) {
    Wire client = Connect();
    Wire server = Deliver(client, Post("first"));
    server.Send(Answer("1"));
    client.Read();
    client.Send(Post("second"));
    server.Read();
    reset ? server.Reset() : server.Close();
    EXPECT_EQ(client.Read().status, 502);
    EXPECT_FALSE(upstream_.HasCaller());
  }
}

TEST_F(ProxyTest, LetsAnIdleUpstreamConnectionGo) {
  options_.limits.upstream_idle = 30ms;
  Wire client = Connect();
  Wire server = Deliver(client, Post("{}"));
  server.Send(Answer(""));
  EXPECT_EQ(server.ReadToClose(), "");
}

TEST_F(ProxyTest, MakesBodiesWaitForTheBudgetAndFreesItOnceAnswered) {
  options_.limits.body_budget_bytes = 1000;
  for (const bool chunked : {false, true}) {
    Wire first = Connect();
    Wire server = Deliver(first, Post(std::string(900, 'a')));
    EXPECT_EQ(proxy_->counters().held_body_bytes, 900);
    Wire second = Connect();
    const std::string body = "CUT" + std::string(200, 'b');
    second.Send(chunked ? std::string(kChunkedPost) + Chunk(body) + Chunk("") : Post(body));
    EXPECT_FALSE(upstream_.HasCaller(100ms));
    server.Send(kChunkedAnswer);
    EXPECT_EQ(upstream_.Accept().Read().body, body.substr(3));
    EXPECT_EQ(second.Read().status, 502);
    EXPECT_TRUE(testing::WaitUntil([&] { return proxy_->counters().held_body_bytes == 0; }));
  }
}

TEST_F(ProxyTest, AsksForARetryWhenTheBudgetStaysUsedUp) {
  options_.limits.body_budget_bytes = 1000;
  options_.limits.budget_wait = 20ms;
  for (const std::string& request :
       {Post(std::string(1001, 'a')),
        Post(codec::Encode(codec::Coding::kGzip, std::string(5000, 'a')),
             "Content-Encoding: gzip\r\n")}) {
    const WireMessage answer = AnswerTo(request);
    EXPECT_EQ(answer.status, 503);
    EXPECT_TRUE(answer.Has("Retry-After: 1"));
  }
}

TEST_F(ProxyTest, ServesOthersWhileALargeBodyIsEdited) {
  std::latch editing(1);
  std::latch go_on(1);
  interceptor_.on_request = [&](std::string_view body) {
    if (body.size() < 100) return;
    editing.count_down();
    go_on.wait();
  };
  Wire large = Connect();
  large.Send(Post(std::string(5 << 20, 'x')));
  editing.wait();
  Wire small = Connect();
  Deliver(small, Post("small")).Send(Answer("fine", "Connection: close\r\n"));
  EXPECT_EQ(small.Read().body, "fine");
  go_on.count_down();
  EXPECT_EQ(upstream_.Accept().Read().body.size(), 5 << 20);
}

TEST_F(ProxyTest, StopsMeteringABombButRelaysIt) {
  options_.limits.decoded_response_bytes = 100'000;
  const std::string bomb = codec::Encode(codec::Coding::kZstd, std::string(50 << 20, 'b'));
  Wire client = Connect();
  Deliver(client, Post("{}")).Send(Answer(bomb, "Content-Encoding: zstd\r\n"));
  EXPECT_EQ(client.Read().body, bomb);
  const Transcript seen = interceptor_.Next();
  EXPECT_LE(seen.response.size(), 100'000);
  EXPECT_EQ(seen.ending, Ending::kComplete);
}

TEST_F(ProxyTest, RecoversFromRunningOutOfDescriptors) {
  Wire client = Connect();
  client.Send(Post("", "", "/nowhere"));
  client.Read();
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const rlimit low{256, limit.rlim_max};
  setrlimit(RLIMIT_NOFILE, &low);
  std::vector<http::Socket> hoard;
  for (int spare = 0; (spare = dup(STDERR_FILENO)) >= 0;) hoard.emplace_back(spare);

  client.Send(Post("{}"));
  EXPECT_THAT(client.Read().body, HasSubstr("Too many open files"));
  hoard.pop_back();
  Wire queued = Connect();
  queued.Send(Post("queued"));
  EXPECT_FALSE(upstream_.HasCaller(100ms));
  setrlimit(RLIMIT_NOFILE, &limit);
  EXPECT_EQ(upstream_.Accept().Read().body, "queued");
}

TEST_F(ProxyTest, DrainsRunningStreamsAndTakesNoMore) {
  options_.threads = 2;
  Wire idle = Connect();
  Wire client = Connect();
  Wire server = Deliver(client, Post("{}"));
  server.Send(kChunkedAnswer);
  client.ReadHead();

  EXPECT_FALSE(proxy_->Drain(10ms));
  EXPECT_EQ(idle.ReadToClose(), "");
  EXPECT_THROW(Connect(), std::runtime_error);
  server.Send(Chunk("the end") + Chunk(""));
  EXPECT_EQ(client.ReadRest().value(), "the end");
  EXPECT_TRUE(proxy_->Drain(1min));
  EXPECT_EQ(interceptor_.Next().ending, Ending::kComplete);
}

TEST_F(ProxyTest, EndsEveryExchangeWhenDestroyed) {
  Wire client = Connect();
  Wire server = Deliver(client, Post("{}"));
  proxy_.reset();
  EXPECT_EQ(interceptor_.Next().ending, Ending::kClientLeft);
  EXPECT_EQ(server.ReadToClose(), "");
}

TEST_F(ProxyTest, RefusesNobodyBetweenTwoProcessesOnAnInheritedSocket) {
  const http::Socket held = http::Listen({.host = "127.0.0.1"}).value();
  options_.inherited_socket = dup(held.descriptor());
  Connect();
  EXPECT_EQ(proxy_->address(), held.LocalAddress());
  proxy_.reset();

  Wire client = Wire::To(held.LocalAddress());
  client.Send(Post("in between"));
  options_.inherited_socket = dup(held.descriptor());
  proxy_ = Proxy::Start(options_, interceptor_).value();
  EXPECT_EQ(upstream_.Accept().Read().body, "in between");
}

}  // namespace
}  // namespace secateur::agent
