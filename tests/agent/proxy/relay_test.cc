#include <future>

#include "common/codec/decoder.h"
#include "common/codec/encoder.h"
#include "tests/agent/proxy/fixture.h"

namespace secateur::agent {
namespace {

using codec::Coding;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using testing::Wire;
using testing::WireMessage;

constexpr std::pair<const char*, Coding> kCodings[] = {{"gzip", Coding::kGzip},
                                                       {"deflate", Coding::kDeflate},
                                                       {"br", Coding::kBrotli},
                                                       {"zstd", Coding::kZstd}};

TEST_F(ProxyTest, RelaysAnEditedRequestAndItsAnswer) {
  options_.settings.upstreams["up"].path = "/base";
  Wire client = Connect();
  Wire server = Deliver(client, Post("aCUTbCUT",
                                     "X-Api-Key: k\r\nConnection: keep-alive, X-Hop\r\nx-hop: 1\r\n"
                                     "Content-MD5: old\r\nA: 1\r\nA: 2\r\nUpgrade: h2c\r\n",
                                     "/up/v1/messages?key=a%20b"));
  EXPECT_EQ(delivered_.head,
            "POST /base/v1/messages?key=a%20b\nHost: " + upstream_.address().ToString() +
                "\nX-Api-Key: k\nA: 1\nA: 2\nContent-Length: 2\n");
  EXPECT_EQ(delivered_.body, "ab");

  server.Send("HTTP/1.1 103 Early Hints\r\n\r\n" +
              Answer("slow down", "retry-after: 7\r\nRequest-Id: r\r\nKeep-Alive: timeout=5\r\n",
                     "429 Whoa"));
  const WireMessage answer = client.Read();
  EXPECT_EQ(answer.head, "429 Whoa\nretry-after: 7\nRequest-Id: r\nContent-Length: 9\n");
  EXPECT_EQ(answer.body, "slow down");
  const Transcript seen = interceptor_.Next();
  EXPECT_EQ(seen.path, "/base/v1/messages");
  EXPECT_EQ(seen.request, "aCUTbCUT");
  EXPECT_EQ(seen.status, 429);
  EXPECT_EQ(seen.response, "slow down");
  EXPECT_EQ(seen.ending, Ending::kComplete);
}

TEST_F(ProxyTest, KeepsBothConnectionsThroughPipelinedRequestsOfEveryShape) {
  Wire client = Connect();
  Wire server = Deliver(client, "GET /up?a HTTP/1.1\r\n\r\nHEAD /up/b HTTP/1.1\r\n\r\n" +
                                    Post("CUT", "", "/up/files") + "DELETE /up/d HTTP/1.1\r\n\r\n");
  EXPECT_TRUE(delivered_.Has("GET /?a"));
  EXPECT_THAT(delivered_.head, Not(HasSubstr("Content-Length")));
  server.Send(Answer("1"));
  EXPECT_TRUE(server.Read().Has("HEAD /b"));
  server.Send("HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n");
  EXPECT_EQ(server.Read().body, "CUT");
  server.Send(Answer("3"));
  EXPECT_TRUE(server.Read().Has("DELETE /d"));
  server.Send("HTTP/1.1 204 No Content\r\n\r\n");

  EXPECT_EQ(client.Read().body, "1");
  EXPECT_TRUE(client.ReadHead(/*answers_head=*/true).Has("Content-Length: 99"));
  EXPECT_EQ(client.Read().body, "3");
  EXPECT_EQ(client.Read().status, 204);
  EXPECT_EQ(proxy_->counters().upstream_connections, 1);
}

TEST_F(ProxyTest, RelaysEachByteOfAStreamAsItComes) {
  Wire client = Connect();
  Wire server = Deliver(client, Post("{}"));
  server.Send(kChunkedAnswer);
  EXPECT_TRUE(client.ReadHead().Has("Transfer-Encoding: chunked"));
  for (const char byte : Chunk(": ping\n\n") + Chunk("data: 1\n\n") + "0\r\nLate: x\r\n\r\n") {
    server.Send({&byte, 1});
    ASSERT_EQ(client.ReadRaw(1), std::string(1, byte));
  }
  const Transcript seen = interceptor_.Next();
  EXPECT_EQ(seen.response, ": ping\n\ndata: 1\n\n");
  EXPECT_EQ(seen.ending, Ending::kComplete);
}

TEST_F(ProxyTest, MetersACompressedStreamAndRelaysItsOwnBytes) {
  for (const auto& [name, coding] : kCodings) {
    SCOPED_TRACE(name);
    Wire client = Connect();
    Wire server = Deliver(client, Post("{}"));
    server.Send(fmt::format(
        "HTTP/1.1 200 OK\r\nContent-Encoding: {}\r\nTransfer-Encoding: chunked\r\n\r\n", name));
    client.ReadHead();
    const auto encoder = codec::Encoder::Create(coding);
    for (const char* event : {"data: 1\n\n", "data: 2\n\n"}) {
      std::string coded;
      encoder->Write(event, codec::Encoder::Then::kFlush, coded);
      server.Send(Chunk(coded));
      EXPECT_EQ(client.ReadBody(coded.size()), coded);
    }
    client.Close();
    EXPECT_EQ(interceptor_.Next().response, "data: 1\n\ndata: 2\n\n");
  }
}

TEST_F(ProxyTest, SendsACompressedRequestAsItWasOrCodedAnew) {
  for (const auto& [name, coding] : kCodings) {
    SCOPED_TRACE(name);
    const std::string header = fmt::format("Content-Encoding: {}", name);
    Wire client = Connect();
    const std::string untouched = codec::Encode(coding, "left alone");
    Wire server = Deliver(client, Post(untouched, header + "\r\n"));
    EXPECT_TRUE(delivered_.Has(header));
    EXPECT_EQ(delivered_.body, untouched);
    server.Send(Answer(""));
    client.Read();
    EXPECT_EQ(interceptor_.Next().request, "left alone");

    client.Send(Post(codec::Encode(coding, "aCUTb"), header + "\r\n"));
    const WireMessage edited = server.Read();
    EXPECT_TRUE(edited.Has(header));
    EXPECT_EQ(codec::Decode(coding, edited.body, 100).value(), "ab");
    server.Close();
    interceptor_.Next();
  }
}

TEST_F(ProxyTest, PassesOnWhatItCannotDecode) {
  options_.limits.edit_bytes = 100'000;
  const struct {
    std::string coding, body, want;
  } cases[] = {
      {"gzip", "CUT, not gzip", "unread: bad_encoding"},
      {"gzip", codec::Encode(Coding::kGzip, "CUT").substr(0, 15), "unread: bad_encoding"},
      {"compress", "CUT", "unread: unknown_encoding"},
      {"zstd", codec::Encode(Coding::kZstd, std::string(50 << 20, ' ')), "unread: too_large"}};
  for (const auto& c : cases) {
    Wire client = Connect();
    Deliver(client, Post(c.body, "Content-Encoding: " + c.coding + "\r\n"));
    EXPECT_EQ(delivered_.body, c.body);
    EXPECT_EQ(interceptor_.Next().request, c.want);
  }
}

TEST_F(ProxyTest, EditsAChunkedRequestAfterSayingContinue) {
  Wire client = Connect();
  client.Send(
      "POST /up/messages HTTP/1.1\r\nExpect: 100-Continue\r\nTransfer-Encoding: chunked\r\n\r\n");
  EXPECT_EQ(client.Read().status, 100);
  const std::string filler(9 << 20, 'x');
  Deliver(client, Chunk("aC") + Chunk("UTb") + Chunk(filler) + Chunk(""));
  EXPECT_TRUE(delivered_.body == "ab" + filler);
  EXPECT_THAT(delivered_.head, Not(HasSubstr("Expect")));
  EXPECT_THAT(delivered_.head, Not(HasSubstr("chunked")));
}

TEST_F(ProxyTest, EditsUpToTheLimitAndStreamsTheRestThrough) {
  options_.limits.edit_bytes = 100'000;
  for (const bool chunked : {false, true}) {
    for (const size_t size : {100'000, 100'001, 8'000'000}) {
      SCOPED_TRACE(size);
      const std::string body = "CUT" + std::string(size - 3, 'x');
      Wire client = Connect();
      Wire server = Deliver(
          client, chunked ? std::string(kChunkedPost) + Chunk(body) + Chunk("") : Post(body));
      const bool edited = size <= options_.limits.edit_bytes;
      EXPECT_TRUE(delivered_.body == body.substr(edited ? 3 : 0));
      server.Send(Answer("fine", "Connection: close\r\n"));
      EXPECT_EQ(client.Read().body, "fine");
      const Transcript seen = interceptor_.Next();
      EXPECT_EQ(seen.request == "unread: too_large", !edited);
      EXPECT_EQ(seen.response, "fine");
    }
  }
}

TEST_F(ProxyTest, SendsThousandsOfPiecesInOrder) {
  std::string body;
  std::string want;
  for (int i = 0; i < 5000; ++i) {
    body += std::to_string(i) + "CUT";
    want += std::to_string(i);
  }
  Wire client = Connect();
  Deliver(client, Post(body));
  EXPECT_TRUE(delivered_.body == want);
}

TEST_F(ProxyTest, ResendsInPlaceOfARejectionAndRelaysTheLastOne) {
  Wire client = Connect();
  Wire server = Deliver(client, Post("aCUTb"));
  server.Send(
      Answer(codec::Encode(Coding::kGzip, "resend"), "Content-Encoding: gzip\r\n", "400 No"));
  EXPECT_EQ(server.Read().body, "aCUTb");
  server.Send("HTTP/1.1 400 Still no\r\nTransfer-Encoding: chunked\r\n\r\n" + Chunk("fi") +
              Chunk("nal") + Chunk(""));
  const WireMessage answer = client.Read();
  EXPECT_TRUE(answer.Has("400 Still no"));
  EXPECT_EQ(answer.body, "final");
  const Transcript seen = interceptor_.Next();
  EXPECT_THAT(seen.rejections, ElementsAre("resend", "final"));
  EXPECT_EQ(seen.response, "final");
}

TEST_F(ProxyTest, RelaysARejectionThatIsTooLongToHold) {
  Wire client = Connect();
  Wire server = Deliver(client, Post("CUT"));
  const std::string essay(3 << 20, 'e');
  auto sending = std::async([&] { server.Send(Answer(essay, "", "400 No")); });
  EXPECT_TRUE(client.Read().body == essay);
  sending.get();
  const Transcript seen = interceptor_.Next();
  EXPECT_TRUE(seen.rejections.empty());
  EXPECT_EQ(seen.response.size(), essay.size());
}

TEST_F(ProxyTest, RelaysAnAnswerThatComesBeforeTheRequestsEnd) {
  for (const char* path : {"/up/messages", "/up/files"}) {
    Wire client = Connect();
    const std::string request = Post(std::string(30 << 20, 'x'), "", path);
    auto sending = std::async([&] { client.TrySend(request); });
    Wire server = upstream_.Accept();
    server.ReadHead();
    server.Send(Answer("too big", "", "413 Too Large"));
    sending.get();
    EXPECT_EQ(client.Read().body, "too big");
  }
}

TEST_F(ProxyTest, ClosesAfterAnAnswerThatOnlyClosingCanEnd) {
  Wire client = Connect();
  Deliver(client, Post("{}")).Send("HTTP/1.0 200 OK\r\n\r\nto the end");
  EXPECT_EQ(client.Read().body, "to the end");
  EXPECT_EQ(interceptor_.Next().ending, Ending::kComplete);

  Wire old_client = Connect();
  Deliver(old_client, "GET /up/a HTTP/1.0\r\n\r\n")
      .Send(std::string(kChunkedAnswer) + Chunk("un") + Chunk("chunked") + Chunk(""));
  EXPECT_EQ(old_client.ReadToClose(), "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\nunchunked");
}

TEST_F(ProxyTest, TunnelsAWebSocketThatCarriesNoResponses) {
  const std::string upgrade = " HTTP/1.1\r\nConnection: Upgrade\r\nUpgrade: WebSocket\r\n\r\n";
  Wire client = Connect();
  Wire server = Deliver(client, "GET /up/v1/realtime" + upgrade);
  EXPECT_TRUE(delivered_.Has("Upgrade: websocket"));
  server.Send("HTTP/1.1 101 Go\r\nConnection: upgrade\r\nUpgrade: websocket\r\n\r\nhello");
  EXPECT_TRUE(client.ReadHead().Has("Upgrade: websocket"));
  EXPECT_EQ(client.ReadRaw(5), "hello");
  const std::string frames(8 << 20, 'f');
  auto sending = std::async([&] { client.Send(frames); });
  EXPECT_TRUE(server.ReadRaw(frames.size()) == frames);
  sending.get();
  client.Close();
  EXPECT_EQ(server.ReadToClose(), "");
}

TEST_F(ProxyTest, RefusesWhatCouldBeReadInTwoWaysOrLeadsElsewhere) {
  const std::string post = "POST /up/messages HTTP/1.1\r\n";
  const std::pair<std::string, int> cases[] = {
      {post + "Content-Length: 1\r\nContent-Length: 2\r\n\r\nab", 400},
      {post + "Content-Length: 1\r\nContent-Length: 1\r\n\r\na", 400},
      {post + "Content-Length: +1\r\n\r\na", 400},
      {post + "Content-Length: 5\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n", 400},
      {post + "Transfer-Encoding: chunked\r\nContent-Length: 5\r\n\r\n0\r\n\r\n", 400},
      {post + "Transfer-Encoding: gzip\r\n\r\n", 400},
      {post + "Transfer-Encoding : chunked\r\n\r\n", 400},
      {post + "Transfer-Encoding: chunked\r\n\r\nzz\r\n", 400},
      {post + "Endless: " + std::string(200'000, 'e'), 431},
      {post + "A: b\nC: d\r\n\r\n", 400},
      {Post("", "", "/up/../other"), 400},
      {Post("", "", "ftp://localhost/up/messages"), 400},
      {Post("", "", "/nowhere/messages"), 404},
      {post + "Host: example.com\r\n\r\n", 403},
      {Post("", "Origin: https://example.com\r\n"), 403}};
  for (const auto& [request, status] : cases) {
    EXPECT_EQ(AnswerTo(request).status, status) << request.substr(0, 200);
  }
  // Current Boost finds this malformed before it finds it too long.
  const std::string endless = "Transfer-Encoding: chunked\r\n\r\n1;" + std::string(200'000, 'e');
  EXPECT_THAT(AnswerTo(post + endless).status, ::testing::AnyOf(400, 431));
  EXPECT_FALSE(upstream_.HasCaller());
  EXPECT_EQ(proxy_->counters().refused_requests, std::ssize(cases) + 1);
}

TEST_F(ProxyTest, TakesNewUpstreamsWithoutDisturbingARunningRequest) {
  Wire client = Connect();
  Wire server = Deliver(client, Post("{}"));
  testing::WireServer other;
  proxy_->Configure({.upstreams = {{"up", {.address = other.address()}},
                                   {"me", {.address = proxy_->address()}}}});
  server.Send(Answer("old"));
  EXPECT_EQ(client.Read().body, "old");
  client.Send(Post("new"));
  EXPECT_EQ(other.Accept().Read().body, "new");
  EXPECT_THAT(AnswerTo(Post("", "", "/me/me")).body, HasSubstr("is this agent itself"));
}

}  // namespace
}  // namespace secateur::agent
