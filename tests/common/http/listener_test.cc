#include "common/http/listener.h"

#include <future>
#include <latch>
#include <thread>

#include "common/http/client.h"
#include "tests/support/status.h"
#include "tests/support/wire/identity.h"
#include "tests/support/wire/wire.h"

namespace secateur::http {
namespace {

using namespace std::chrono_literals;
using ::testing::HasSubstr;
using testing::Wire;

class ListenerTest : public ::testing::Test {
 protected:
  void Start() {
    routes_.Add("POST", "/echo/{name}", [](const Request& request) {
      return TextResponse(201,
                          fmt::format("{}|{}|{}|{}", request.Capture("name"), request.Query("q"),
                                      request.Header("x-a"), request.body));
    });
    routes_.Add("GET", "/ticks/*", [](const Request&) {
      return Response{.stream = [](const Send& send) {
        while (send("tick\n")) std::this_thread::sleep_for(1ms);
      }};
    });
    listener_ = Listener::Start(options_, routes_).value();
  }
  std::string Url(std::string_view path) const {
    return fmt::format("{}://{}{}", options_.tls ? "https" : "http",
                       listener_->address().ToString(), path);
  }
  int StatusFor(const std::string& request) const {
    Wire wire = Wire::To(listener_->address());
    wire.Send(request);
    return wire.Read().status;
  }

  ListenerOptions options_;
  Routes routes_;
  std::unique_ptr<Listener> listener_;
};

TEST_F(ListenerTest, RoutesAndDecodes) {
  routes_.Add("GET", "/throws", [](const Request&) -> Response { throw std::runtime_error("x"); });
  Start();
  const std::string large(3 << 20, 'b');
  ASSERT_OK_AND_ASSIGN(const ClientResponse echo, Fetch({.method = "POST",
                                                         .url = Url("/echo/a%2Fb?q=1+2"),
                                                         .headers = {{"X-A", "v"}},
                                                         .body = large}));
  EXPECT_EQ(echo.status, 201);
  EXPECT_TRUE(echo.body == "a/b|1 2|v|" + large);
  EXPECT_EQ(Fetch({.url = Url("/healthz")})->body, "ok\n");
  EXPECT_EQ(Fetch({.method = "HEAD", .url = Url("/ticks/")})->status, 200);
  EXPECT_EQ(Fetch({.url = Url("/echo/a")})->Header("allow"), "POST");
  EXPECT_EQ(Fetch({.url = Url("/echo/a/b")})->status, 404);
  EXPECT_EQ(Fetch({.url = Url("/throws")})->status, 500);
}

TEST_F(ListenerTest, OneBlockedHandlerStallsNoOther) {
  std::latch both(2);
  routes_.Add("GET", "/meet", [&](const Request&) {
    both.arrive_and_wait();
    return Response{};
  });
  Start();
  auto first = std::async([&] { return Fetch({.url = Url("/meet")}); });
  EXPECT_OK(Fetch({.url = Url("/meet")}));
  EXPECT_OK(first.get());
}

TEST_F(ListenerTest, RefusesForeignOversizedAndMalformedRequests) {
  options_.max_body_bytes = 4;
  Start();
  EXPECT_EQ(StatusFor("GET /healthz HTTP/1.1\r\nHost: example.com\r\n\r\n"), 403);
  EXPECT_EQ(StatusFor("GET /healthz HTTP/1.1\r\nOrigin: https://example.com\r\n\r\n"), 403);
  EXPECT_EQ(StatusFor("POST /echo/a HTTP/1.1\r\nContent-Length: 4\r\n\r\n1234"), 201);
  EXPECT_EQ(StatusFor("POST /echo/a HTTP/1.1\r\nContent-Length: 5\r\n\r\n"), 413);
  EXPECT_EQ(StatusFor("POST /echo/a HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n5\r\n12345"),
            413);
  EXPECT_EQ(StatusFor("GET /" + std::string(100'000, 'a')), 431);
  EXPECT_EQ(StatusFor("\x16\x03\x01"), 400);
}

TEST_F(ListenerTest, DropsASilentCallerAndThenServesTheNextInLine) {
  options_.timeout = 300ms;
  options_.max_connections = 1;
  Start();
  Wire silent = Wire::To(listener_->address());
  silent.Send("GET /hea");
  EXPECT_EQ(StatusFor("GET /healthz HTTP/1.1\r\n\r\n"), 200);
  EXPECT_EQ(silent.ReadToClose(), "");
}

TEST_F(ListenerTest, KeepsAHandlersLineBreaksOutOfTheHead) {
  routes_.Add("GET", "/go", [](const Request& request) {
    return Response{302, {{"Location", std::string(request.Query("to"))}}};
  });
  Start();
  EXPECT_EQ(Fetch({.url = Url("/go?to=a%0d%0aSet-Cookie:+x")})->Header("set-cookie"), "");
}

TEST_F(ListenerTest, StreamsUntilEitherSideEnds) {
  Start();
  std::string seen;
  EXPECT_OK(Fetch({.url = Url("/ticks/a/b"),
                   .on_data = [&](std::string_view data) { return (seen += data).size() < 15; }}));
  EXPECT_THAT(seen, ::testing::StartsWith("tick\ntick\ntick\n"));

  Wire wire = Wire::To(listener_->address());
  wire.Send("GET /ticks/ HTTP/1.1\r\n\r\n");
  wire.ReadHead();
  listener_.reset();
  EXPECT_FALSE(wire.ReadRest().ok());
}

TEST_F(ListenerTest, SpeaksTlsToAClientThatTrustsIt) {
  options_.tls = testing::SelfSigned("IP:127.0.0.1");
  Start();
  EXPECT_OK(Fetch({.url = Url("/healthz"), .roots = options_.tls->certificate_chain}));
  EXPECT_THAT(testing::ErrorOf(Fetch({.url = Url("/healthz")})), HasSubstr("certificate"));

  options_.tls->private_key = testing::SelfSigned("IP:127.0.0.1").private_key;
  EXPECT_THAT(testing::ErrorOf(Listener::Start(options_, {})), HasSubstr("with that key"));
}

TEST_F(ListenerTest, NamesAnAddressThatIsTaken) {
  Start();
  options_.address = listener_->address();
  EXPECT_THAT(testing::ErrorOf(Listener::Start(options_, {})),
              HasSubstr(options_.address.ToString() + ": Address already in use"));
}

TEST_F(ListenerTest, FetchKeepsToItsLimitsAndPassesNoProxyForLoopback) {
  Start();
  EXPECT_TRUE(
      absl::IsResourceExhausted(Fetch({.url = Url("/ticks/"), .max_response_bytes = 10}).status()));
  EXPECT_TRUE(absl::IsDeadlineExceeded(Fetch({.url = Url("/ticks/"), .timeout = 50ms}).status()));
  EXPECT_TRUE(
      absl::IsCancelled(Fetch({.url = Url("/ticks/"), .cancelled = [] { return true; }}).status()));
  EXPECT_FALSE(Fetch({.url = Url("/healthz"), .headers = {{"A", "b\r\nC: d"}}}).ok());

  const testing::WireServer proxy;
  setenv("http_proxy", ("http://" + proxy.address().ToString()).c_str(), 1);
  unsetenv("no_proxy");
  unsetenv("NO_PROXY");
  EXPECT_OK(Fetch({.url = Url("/healthz")}));
  unsetenv("http_proxy");
  EXPECT_FALSE(proxy.HasCaller());
}

}  // namespace
}  // namespace secateur::http
