#include <atomic>
#include <filesystem>
#include <future>

#include <absl/strings/escaping.h>

#include "agent/proxy/authorities.h"
#include "common/pki/certificates.h"
#include "common/system/files.h"
#include "tests/agent/proxy/fixture.h"
#include "tests/support/paths.h"
#include "tests/support/wire/identity.h"

namespace secateur::agent {
namespace {

using ::testing::ElementsAre;
using testing::ErrorOf;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using testing::Wire;

constexpr std::string_view kEstablished = "HTTP/1.1 200 Connection established\r\n\r\n";
constexpr absl::Duration kDay = absl::Hours(24);

// What a client reads when it starts.
struct Started {
  std::string roots;
  // Of its proxy URL.
  std::string credentials;
};

// The built-in upstreams, behind a company's proxy that the test plays, so that no name is looked
// up.
class WebProxyTest : public ProxyTest {
 protected:
  WebProxyTest() {
    options_.settings = {};
    options_.data_folder = folder_.Path("data");
    options_.clock = [this] { return absl::Now() + days_ahead_.load() * kDay; };
    options_.egress = {.https_proxy = http::Url{.address = upstream_.address()},
                       .extra_roots = vendor_.certificate_chain};
  }
  ~WebProxyTest() override { proxy_.reset(); }

  WebProxyState State() {
    if (!proxy_) Connect();
    return proxy_->web_proxy().value();
  }
  Started StartClient() { return {State().roots, http::ParseUrl(State().url)->credentials}; }

  Wire Ask(std::string_view target, const std::string& credentials = "") {
    Wire client = Connect();
    client.Send(fmt::format("CONNECT {0} HTTP/1.1\r\nHost: {0}\r\n{1}\r\n", target,
                            credentials.empty() ? ""
                                                : "Proxy-Authorization: Basic " +
                                                      absl::Base64Escape(credentials) + "\r\n"));
    return client;
  }

  Wire Secured(const std::string& host, const Started& started) {
    Wire client = Ask(host + ":443", started.credentials);
    EXPECT_EQ(client.ReadHead(true).status, 200);
    EXPECT_OK(client.ConnectTls(host, started.roots));
    return client;
  }

  Wire CompanyOpens(const std::string& target) {
    Wire far_end = upstream_.Accept();
    EXPECT_TRUE(far_end.Read().Has("CONNECT " + target));
    far_end.Send(kEstablished);
    return far_end;
  }

  Wire Vendor(const std::string& host) {
    Wire vendor = CompanyOpens(host + ":443");
    EXPECT_OK(vendor.AcceptTls(vendor_));
    return vendor;
  }

  void ExpectTunnelled(const std::string& host, const std::string& credentials) {
    Wire client = Ask(host + ":443", credentials);
    Wire far_end = CompanyOpens(host + ":443");
    EXPECT_EQ(client.ReadHead(true).status, 200);
    client.Send("no TLS");
    EXPECT_EQ(far_end.ReadRaw(6), "no TLS");
  }

  void AddUpstream(std::string_view assignment) {
    ASSERT_OK(SetUpstream(options_.settings.upstreams, assignment));
    proxy_->Configure(options_.settings);
  }

  const testing::TempFolder folder_;
  const http::TlsIdentity vendor_ = testing::SelfSigned("DNS:api.anthropic.com,DNS:gw.test");
  std::atomic<int> days_ahead_ = 0;
};

TEST_F(WebProxyTest, EditsARequestToAnUpstreamsHostAndKeepsEveryHeaderInItsPlace) {
  Wire client = Secured("api.anthropic.com", StartClient());
  client.Send(
      "POST /v1/messages?beta=true HTTP/1.1\r\nx-api-key: k\r\ncontent-length: 5\r\n"
      "connection: keep-alive\r\nhost: api.anthropic.com\r\n\r\naCUTb");
  Wire vendor = Vendor("api.anthropic.com");
  const testing::WireMessage sent = vendor.Read();
  EXPECT_EQ(sent.head,
            "POST /v1/messages?beta=true\nx-api-key: k\ncontent-length: 2\n"
            "connection: keep-alive\nhost: api.anthropic.com\n");
  EXPECT_EQ(sent.body, "ab");
  vendor.Send(Answer("fine"));
  EXPECT_EQ(client.Read().body, "fine");
  EXPECT_EQ(interceptor_.Next().response, "fine");

  client.Send(Post("aCUTb", "Origin: https://claude.ai\r\n", "/api/../oauth/token"));
  const testing::WireMessage login = vendor.Read();
  EXPECT_TRUE(login.Has("POST /api/../oauth/token"));
  EXPECT_EQ(login.body, "aCUTb");
  EXPECT_THAT(State().refusals, IsEmpty());
}

TEST_F(WebProxyTest, TunnelsEveryOtherHostAndPortThroughTheCompanysProxy) {
  for (const std::string target :
       {"github.test:443", "api.anthropic.com:8443", "x.chatgpt.com:443"}) {
    Wire client = Connect();
    client.Send("CONNECT " + target + " HTTP/1.0\r\n\r\nearly");
    Wire far_end = upstream_.Accept();
    EXPECT_TRUE(far_end.Read().Has("CONNECT " + target));
    far_end.Send(std::string(kEstablished) + "greeting");
    EXPECT_EQ(client.ReadHead(true).status, 200);
    EXPECT_EQ(client.ReadRaw(8), "greeting");
    EXPECT_EQ(far_end.ReadRaw(5), "early");
  }
}

TEST_F(WebProxyTest, TunnelsAClientThatSpeaksNoHttp1ToAnUpstreamsHost) {
  const std::string hello =
      testing::Contents(testing::SourcePath("tests/fuzz/seeds/client_hello/h2_alone"));
  Wire client = Ask("api.anthropic.com:443");
  client.ReadHead(true);
  client.Send(hello.substr(0, 100));
  client.Send(hello.substr(100));
  EXPECT_EQ(CompanyOpens("api.anthropic.com:443").ReadRaw(hello.size()), hello);
  EXPECT_THAT(State().refusals, IsEmpty());
}

TEST_F(WebProxyTest, ATunnelCarriesMuchAndOutlivesOneSidesEnd) {
  testing::WireServer server;
  Wire client = Ask(server.address().ToString());
  Wire far_end = server.Accept();
  client.ReadHead(true);
  std::string bytes;
  for (int i = 0; bytes.size() < (16U << 20); ++i)
    bytes += std::to_string(i) + std::string(999, 'x');
  auto sending = std::async([&] {
    client.Send(bytes);
    client.EndOutput();
  });
  EXPECT_TRUE(far_end.ReadToClose() == bytes);
  sending.get();
  far_end.Send("the answer");
  far_end.Close();
  EXPECT_EQ(client.ReadToClose(), "the answer");
}

TEST_F(WebProxyTest, AQuietTunnelDoesNotHoldUpAStop) {
  options_.limits.draining_tunnel_silence = std::chrono::milliseconds(10);
  Wire client = Ask("github.test:443");
  const Wire far_end = CompanyOpens("github.test:443");
  client.ReadHead(true);
  EXPECT_TRUE(proxy_->Drain(std::chrono::minutes(1)));
}

TEST_F(WebProxyTest, PassesOnAWholeUrlUnread) {
  Wire client = Connect();
  Deliver(client, Post("aCUT", "Proxy-Authorization: Basic eA==\r\n", "http://a.test/messages?q=|"))
      .Send(Answer("fine"));
  EXPECT_EQ(delivered_.head, "POST http://a.test/messages?q=|\nHost: a.test\nContent-Length: 4\n");
  EXPECT_EQ(client.Read().body, "fine");
}

TEST_F(WebProxyTest, ServesItsOwnBaseUrlsThroughItself) {
  testing::WireServer gateway;
  options_.settings.upstreams["up"] = {.address = gateway.address()};
  Wire whole_url = Connect();
  const std::string own = proxy_->address().ToString();
  whole_url.Send(Post("aCUT", "", "http://" + own + "/up/messages"));
  EXPECT_EQ(gateway.Accept().Read().body, "a");

  Wire connected = Ask(own);
  EXPECT_EQ(connected.ReadHead(true).status, 200);
  connected.Send(Post("bCUT"));
  EXPECT_EQ(gateway.Accept().Read().body, "b");
}

TEST_F(WebProxyTest, OpensNoTunnelOffLoopback) {
  options_.listen.host = "0.0.0.0";
  options_.plaintext = true;
  proxy_ = Proxy::Start(options_, interceptor_).value();
  for (const char* line :
       {"CONNECT api.anthropic.com:443", "CONNECT a.test:443", "GET http://a.test/"}) {
    Wire client = Wire::To({"127.0.0.1", proxy_->address().port});
    client.Send(fmt::format("{} HTTP/1.1\r\n\r\n", line));
    EXPECT_EQ(client.Read().status, 403) << line;
  }
  EXPECT_FALSE(upstream_.HasCaller());
  EXPECT_FALSE(proxy_->web_proxy());
  EXPECT_FALSE(std::filesystem::exists(options_.data_folder));
}

TEST_F(WebProxyTest, LendsItsUserToNobodyAtTheLocalApi) {
  const testing::WireServer api;
  Connect();
  proxy_->ShieldPort(api.address().port);
  for (const char* host : {"127.0.0.1", "localhost", "127.1"}) {
    const std::string target = fmt::format("{}:{}", host, api.address().port);
    options_.settings.egress.no_proxy = {"*"};
    proxy_->Configure(options_.settings);
    EXPECT_THAT(Ask(target).Read().body, HasSubstr("this agent itself"));
    EXPECT_THAT(AnswerTo(Post("", "", "http://" + target + "/v1/halt")).body,
                HasSubstr("this agent itself"));
  }
}

TEST_F(WebProxyTest, RefusesAMalformedConnect) {
  for (const char* target : {"a.test", "a.test:0", "a.test:70000", "a%0d%0a.test:443", "/a:1"}) {
    EXPECT_EQ(Ask(target).Read().status, 400) << target;
  }
  EXPECT_EQ(AnswerTo("GET http://a%0d%0a.test/ HTTP/1.1\r\n\r\n").status, 400);
  EXPECT_FALSE(upstream_.HasCaller());
}

TEST_F(WebProxyTest, FollowsTheHostsFileToAnotherProxyButNeverToItself) {
  EXPECT_EQ(State().company_proxy, upstream_.address());
  options_.settings.egress.https_proxy =
      http::Url{.address = {"localhost", proxy_->address().port}};
  proxy_->Configure(options_.settings);
  EXPECT_EQ(State().company_proxy, upstream_.address());

  Wire client = Secured("api.anthropic.com", StartClient());
  client.Send(Post("{}", "", "/v1/messages"));
  Wire pooled = Vendor("api.anthropic.com");
  pooled.Read();
  pooled.Send(Answer(""));
  client.Read();
  testing::WireServer other;
  options_.settings.egress.https_proxy = http::Url{.address = other.address()};
  proxy_->Configure(options_.settings);
  client.Send(Post("{}", "", "/v1/messages"));
  EXPECT_TRUE(other.Accept().Read().Has("CONNECT api.anthropic.com:443"));
}

TEST_F(WebProxyTest, CountsAClientThatRefusesItsCertificate) {
  const std::string id = StartClient().credentials.substr(proxy::kProxyUser.size());
  Wire client = Ask("api.openai.com:443", "codex.123" + id);
  client.ReadHead(true);
  EXPECT_FALSE(client.ConnectTls("api.openai.com", vendor_.certificate_chain).ok());
  ASSERT_TRUE(testing::WaitUntil([&] { return !State().refusals.empty(); }));
  const Refusal refusal = State().refusals.front();
  EXPECT_EQ(refusal.address.host, "api.openai.com");
  EXPECT_EQ(refusal.client, "codex");
  EXPECT_EQ(refusal.count, 1);
}

TEST_F(WebProxyTest, ATrustingClientThatExitsAfterAHandshakeHasNotRefused) {
  const Started started = StartClient();
  const std::string id = started.credentials.substr(proxy::kProxyUser.size());
  const auto open = [&](const std::string& user) {
    return Secured("api.anthropic.com", {started.roots, user + id});
  };
  Wire trusting = open("claude.1");
  trusting.Send(Post("{}", "", "/v1/messages"));
  const Wire asked = upstream_.Accept();
  Wire leaving = open("claude.1");
  leaving.EndOutput();
  leaving.ReadToClose();
  EXPECT_THAT(State().refusals, IsEmpty());
}

TEST_F(WebProxyTest, ANewHostIsTunnelledForClientsThatCannotKnowItsAuthority) {
  const Started before = StartClient();
  AddUpstream("gateway=https://gw.test/llm");
  Secured("api.anthropic.com", before);
  Secured("gw.test", StartClient());
  ExpectTunnelled("gw.test", before.credentials);
  ExpectTunnelled("gw.test", "");

  days_ahead_ = 31;
  ExpectTunnelled("gw.test", before.credentials);
  Secured("gw.test", {.roots = State().roots});
}

TEST_F(WebProxyTest, PublishesASuccessorAMonthBeforeItIsUsed) {
  // So that the handover falls on today, by which the test's client judges certificates.
  days_ahead_ = -821;
  const Started first = StartClient();
  days_ahead_ = -40;
  proxy_->Renew();
  EXPECT_EQ(State().roots, first.roots);
  days_ahead_ = -31;
  proxy_->Renew();
  const Started second = StartClient();
  EXPECT_THAT(second.roots, ::testing::StartsWith(first.roots));
  EXPECT_EQ(*ReadFile(State().roots_file), second.roots);

  days_ahead_ = 0;
  Secured("api.anthropic.com", second);
  Secured("api.anthropic.com", {.roots = second.roots});
  ExpectTunnelled("api.anthropic.com", first.credentials);
}

TEST_F(WebProxyTest, KeepsItsAuthorityOverARestartAndTunnelsOnceThatIsLost) {
  const Started started = StartClient();
  proxy_.reset();
  Secured("api.anthropic.com", started);
  proxy_.reset();
  folder_.Write("data/authorities/1.pem", "damaged");
  ExpectTunnelled("api.anthropic.com", started.credentials);
  ExpectTunnelled("api.anthropic.com", "");
  Secured("api.anthropic.com", StartClient());
}

TEST_F(WebProxyTest, AVendorThatIsOverriddenLaterStaysReadForClientsThatStillDialIt) {
  const Started started = StartClient();
  AddUpstream("anthropic=https://gw.test");
  Wire client = Secured("api.anthropic.com", started);
  client.Send(Post("aCUT", "", "/v1/messages"));
  EXPECT_EQ(Vendor("api.anthropic.com").Read().body, "a");

  proxy_.reset();
  options_.data_folder = folder_.Path("fresh");
  ExpectTunnelled("api.anthropic.com", StartClient().credentials);
}

TEST_F(WebProxyTest, KeepsNoKeyThatCouldSign) {
  const std::string roots = State().roots;
  EXPECT_THAT(*pki::ConstrainedNames(roots),
              ElementsAre("api.anthropic.com", "api.openai.com", "chatgpt.com",
                          "generativelanguage.googleapis.com"));
  int keys = 0;
  for (const auto& file : std::filesystem::recursive_directory_iterator(options_.data_folder)) {
    const std::string text = ReadFile(file.path()).value_or("");
    for (size_t at = 0; (at = text.find("-----BEGIN PRIVATE", at)) != std::string::npos; ++at) {
      ++keys;
      EXPECT_THAT(ErrorOf(pki::Authority::Load({roots, text.substr(at)})),
                  HasSubstr("not the certificate's"));
    }
  }
  EXPECT_EQ(keys, 1);
  Wire client = Ask("api.anthropic.com:443");
  client.ReadHead(true);
  EXPECT_THAT(ErrorOf(client.ConnectTls("bank.test", roots)), HasSubstr("mismatch"));
}

TEST(ConstrainedNamesTest, TakesOnlyAuthoritiesThatAreBoundToNames) {
  const absl::Time now = absl::Now();
  const std::string bound =
      pki::MakeSpentAuthority({"10.0.0.1", "::1"}, now, now + kDay)->certificate;
  EXPECT_THAT(*pki::ConstrainedNames(bound), ElementsAre("10.0.0.1", "::1"));
  const std::string loose = pki::Authority::Generate(now)->certificate;
  for (const std::string& text : {loose, bound + loose, std::string()}) {
    EXPECT_FALSE(pki::ConstrainedNames(text).ok());
  }
}

TEST_F(ProxyTest, SendsARequestOfItsOwnWhereAnEarlierOneWent) {
  Connect();
  const std::vector<Header> headers = {
      {"x-api-key", "k"}, {"Content-Encoding", "zstd"}, {"Content-Length", "99"}};
  RequestHead head{.method = "POST",
                   .upstream = "up",
                   .host = upstream_.address().host,
                   .path = "/messages",
                   .headers = headers,
                   .port = upstream_.address().port,
                   .query = "?beta=true"};
  auto answer = std::async([&] { return proxy_->Send(head, "aCUT", std::chrono::minutes(1)); });
  Wire server = upstream_.Accept();
  const testing::WireMessage sent = server.Read();
  EXPECT_EQ(sent.head,
            fmt::format("POST /messages?beta=true\nHost: {}\nx-api-key: k\nContent-Length: 4\n",
                        upstream_.address().ToString()));
  EXPECT_EQ(sent.body, "aCUT");
  server.Send(std::string(kChunkedAnswer) + Chunk("warm") + "0\r\n\r\n");
  EXPECT_EQ(answer.get()->body, "warm");

  EXPECT_FALSE(proxy_->Send(head, "", std::chrono::milliseconds(20)).ok());
  const testing::WireServer other;
  proxy_->Configure({.upstreams = {{"up", {.address = other.address()}}}});
  EXPECT_TRUE(absl::IsFailedPrecondition(proxy_->Send(head, "", std::chrono::minutes(1)).status()));
}

}  // namespace
}  // namespace secateur::agent
