#include <future>
#include <map>

#include "agent/proxy/pool.h"
#include "agent/proxy/route.h"
#include "tests/agent/proxy/fixture.h"
#include "tests/support/paths.h"
#include "tests/support/wire/identity.h"

namespace secateur::agent {
namespace {

using testing::ErrorOf;
using ::testing::HasSubstr;
using testing::SelfSigned;
using testing::Wire;

TEST(UpstreamsTest, AddsAndReplacesByName) {
  Upstreams upstreams = BuiltInUpstreams();
  ASSERT_OK(SetUpstream(upstreams, "anthropic=https://gw.example.com:8443/llm/"));
  EXPECT_EQ(upstreams["anthropic"].ToString(), "https://gw.example.com:8443/llm");
  EXPECT_EQ(upstreams.size(), 4);
  for (const char* bad : {"https://host", "=https://host", "a/b=https://host", "a=host",
                          "a=https://u:SECRET@host", "a=https://host?key=SECRET"}) {
    const absl::Status status = SetUpstream(upstreams, bad);
    EXPECT_FALSE(status.ok()) << bad;
    EXPECT_THAT(ErrorOf(status), ::testing::Not(HasSubstr("SECRET")));
  }
}

TEST(RouteTest, RefusesEverySpellingOfAParentSegment) {
  const Upstreams upstreams = {{"up", {.path = "/base"}}};
  for (const char* path : {"/up/..", "/up/a/../b", "/up/%2e%2E/b", "/up/..%2fb", "/up/a\\..\\b",
                           "/up/..;/b", "/up/%zz/.%2e/b", "/up/%/%2e./b"}) {
    EXPECT_TRUE(absl::IsInvalidArgument(proxy::FindRoute(path, upstreams).status())) << path;
  }
  EXPECT_EQ(proxy::FindRoute("/up/a..b/arn%3Aa%2Fb?x=/../", upstreams)->path,
            "/base/a..b/arn%3Aa%2Fb");
  EXPECT_THAT(ErrorOf(proxy::FindRoute("/v1/messages", upstreams)), HasSubstr("one of /up"));
}

absl::StatusOr<Egress> EgressOf(const std::map<std::string, std::string>& environment) {
  return EgressFromEnvironment([&](const char* name) {
    return environment.contains(name) ? environment.at(name).c_str() : nullptr;
  });
}

TEST(EgressTest, FollowsTheUsualVariables) {
  ASSERT_OK_AND_ASSIGN(
      const Egress egress,
      EgressOf({{"https_proxy", "proxy.test:3128"},
                {"HTTPS_PROXY", "http://ignored.test"},
                {"NO_PROXY", "Corp.test, .a.test *.b.test,c.test:8443,10.0.0.0/9,fd00::/8"}}));
  const auto via = [&](const char* url) { return egress.ProxyFor(http::ParseUrl(url).value()); };
  for (const char* url : {"https://api.test", "https://notcorp.test", "https://c.test",
                          "https://10.128.0.1", "https://[fe00::1]"}) {
    ASSERT_NE(via(url), nullptr) << url;
    EXPECT_EQ(via(url)->address.ToString(), "proxy.test:3128");
  }
  for (const char* url : {"http://api.test", "https://corp.test", "https://x.corp.test",
                          "https://a.test", "https://x.b.test", "https://c.test:8443",
                          "https://10.127.0.1", "https://[fd12::1]", "https://localhost"}) {
    EXPECT_EQ(via(url), nullptr) << url;
  }
  EXPECT_THAT(ErrorOf(EgressOf({{"HTTPS_PROXY", "socks5://host:1"}})), HasSubstr("HTTPS_PROXY"));
}

TEST(EgressTest, ReadsACompanysRoots) {
  const testing::TempFolder folder;
  EXPECT_EQ(EgressOf({{"SECATEUR_CA_FILE", folder.Write("ca.pem", "roots")}})->extra_roots,
            "roots\n");
  EXPECT_THAT(ErrorOf(EgressOf({{"SECATEUR_CA_FILE", folder.Path("none")}})), HasSubstr("none"));
}

TEST(PoolTest, AConnectionOutlastsAPauseButNotASleep) {
  using std::chrono::minutes;
  const proxy::Moment since;
  const auto stale = [&](minutes wall, minutes awake) {
    return IsStale(since, {since.wall + wall, since.awake + awake}, ProxyLimits().upstream_idle);
  };
  EXPECT_FALSE(stale(minutes(14), minutes(14)));
  EXPECT_TRUE(stale(minutes(15), minutes(15)));
  EXPECT_TRUE(stale(minutes(2), minutes(1)));
}

TEST_F(ProxyTest, SpeaksTlsOnBothSides) {
  const http::TlsIdentity provider = SelfSigned("DNS:localhost");
  options_.tls = SelfSigned("IP:127.0.0.1");
  options_.egress.extra_roots = provider.certificate_chain;
  options_.settings.upstreams["up"] = {.tls = true,
                                       .address = {"localhost", upstream_.address().port}};
  Wire client = Connect();
  ASSERT_OK(client.ConnectTls("127.0.0.1", options_.tls->certificate_chain));
  std::optional<Wire> server;
  for (const size_t size : {10, 16384, 20'000'000}) {
    const std::string half(size / 2, 'h');
    client.Send(Post(half + "CUTaCUT" + half));
    if (!server) {
      ASSERT_OK(server.emplace(upstream_.Accept()).AcceptTls(provider));
    }
    EXPECT_TRUE(server->Read().body == half + "a" + half);
    auto answering = std::async([&] { server->Send(Answer(half)); });
    EXPECT_TRUE(client.Read().body == half);
    answering.get();
  }
  client.Send(Post("{}"));
  server->Read();
  server->Send(std::string(kChunkedAnswer) + Chunk("cut short"));
  server->Close();
  client.ReadHead();
  EXPECT_FALSE(client.ReadRest().ok());
}

TEST_F(ProxyTest, NamesTheUpstreamInItsHello) {
  options_.settings.upstreams["up"] = {.tls = true,
                                       .address = {"localhost", upstream_.address().port}};
  Wire client = Connect();
  client.Send(Post("{}"));
  EXPECT_THAT(upstream_.Accept().ReadRaw(200), HasSubstr("localhost"));
}

TEST_F(ProxyTest, SendsNothingToAnUpstreamThatCannotProveItsName) {
  const http::TlsIdentity misnamed = SelfSigned("DNS:other.test");
  options_.egress.extra_roots = misnamed.certificate_chain;
  options_.settings.upstreams["up"].tls = true;
  options_.settings.upstreams["named"] = {.tls = true,
                                          .address = {"localhost", upstream_.address().port}};
  const struct {
    const char* path;
    http::TlsIdentity identity;
    const char* cause;
  } cases[] = {{"/up", SelfSigned("IP:127.0.0.1"), "self-signed certificate"},
               {"/up", misnamed, "IP address mismatch"},
               {"/named", misnamed, "hostname mismatch"}};
  for (const auto& c : cases) {
    Wire client = Connect();
    client.Send(Post("{}", "", c.path));
    EXPECT_FALSE(upstream_.Accept().AcceptTls(c.identity).ok());
    EXPECT_THAT(client.Read().body, HasSubstr(c.cause));
  }
}

TEST_F(ProxyTest, GoesThroughACompanysProxy) {
  const http::TlsIdentity provider = SelfSigned("DNS:api.test");
  const http::Url via{.address = upstream_.address(), .credentials = "me:pw"};
  options_.egress = {via, via, {}, provider.certificate_chain};
  options_.settings.upstreams = {{"up", {.tls = true, .address = {"api.test", 443}}},
                                 {"plain", {.address = {"api.test", 80}}}};
  Wire client = Connect();
  Deliver(client, Post("{}")).Send(Answer("", "", "407 Who"));
  EXPECT_THAT(client.Read().body, HasSubstr("refused the tunnel with status 407"));

  Wire tunnel = Deliver(client, Post("aCUT"));
  EXPECT_EQ(delivered_.head,
            "CONNECT api.test:443\nHost: api.test:443\nProxy-Authorization: Basic bWU6cHc=\n");
  tunnel.Send("HTTP/1.1 200 Connection established\r\n\r\n");
  ASSERT_OK(tunnel.AcceptTls(provider));
  EXPECT_EQ(tunnel.Read().head, "POST /messages\nHost: api.test\nContent-Length: 1\n");
  tunnel.Send(Answer("fine"));
  EXPECT_EQ(client.Read().body, "fine");

  Deliver(client, Post("{}", "", "/plain/a?b"));
  EXPECT_TRUE(delivered_.Has("POST http://api.test/a?b"));
  EXPECT_TRUE(delivered_.Has("Proxy-Authorization: Basic bWU6cHc="));
}

TEST_F(ProxyTest, LeavesLoopbackOnlyWithACertificateOrWhenToldTo) {
  options_.listen.host = "0.0.0.0";
  EXPECT_THAT(ErrorOf(Proxy::Start(options_, interceptor_)), HasSubstr("--plaintext"));
  options_.plaintext = true;
  proxy_ = Proxy::Start(options_, interceptor_).value();
  Wire client = Wire::To({"127.0.0.1", proxy_->address().port});
  Deliver(client, "GET /up/a HTTP/1.1\r\nHost: pool.example.com\r\n\r\n");
  EXPECT_TRUE(delivered_.Has("GET /a"));
}

}  // namespace
}  // namespace secateur::agent
