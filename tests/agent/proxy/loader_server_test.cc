#include "tests/agent/proxy/fixture.h"

// `./dev test protocols` has the MCP SDK's clients talk to it.
namespace secateur::agent {
namespace {

using ::testing::HasSubstr;

constexpr std::string_view kList = R"({"jsonrpc":"2.0","id":"a","method":"tools/list"})";

TEST_F(ProxyTest, AnUpstreamNamedMcpKeepsItsPath) {
  EXPECT_THAT(AnswerTo(Post(kList, "", "/mcp")).body, HasSubstr(R"("readOnlyHint":true)"));
  proxy_->Configure({.upstreams = {{"mcp", {.address = upstream_.address()}}}});
  testing::Wire client = Connect();
  Deliver(client, Post(kList, "", "/mcp"));
  EXPECT_EQ(delivered_.body, kList);
  EXPECT_THAT(AnswerTo(Post(kList, "", "/.secateur/mcp")).body, HasSubstr("load_tools"));
}

TEST_F(ProxyTest, TheLoaderAnswersEachFaultAsTheProtocolSays) {
  const std::string modern = "MCP-Protocol-Version: 2026-07-28\r\n";
  const std::string unknown = R"({"jsonrpc":"2.0","id":1,"method":"prompts/list"})";
  const auto call = [](std::string_view params) {
    return fmt::format(R"({{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{}}})", params);
  };
  const struct {
    std::string body;
    std::string headers;
    int status;
    const char* says;
  } cases[] = {
      {"{", "", 400, "-32700"},
      {"[]", "", 400, "-32600"},
      {R"({"jsonrpc":"2.0","method":"notifications/initialized"})", "", 202, ""},
      {fmt::format("[{},{}]", kList, unknown), "", 200, R"(},{"jsonrpc":"2.0","id":1,"error")"},
      {unknown, "", 200, "-32601"},
      {unknown, modern, 404, "-32601"},
      {unknown, modern + "Mcp-Method: tools/list\r\n", 400, "-32020"},
      {unknown, "MCP-Protocol-Version: 2099-01-01\r\n", 400, R"("supported":["2026-07-28")"},
      {call(R"({"name":"other"})"), "", 200, "-32602"},
      {call(R"({"name":"load_tools","arguments":{"names":"A"}})"), "", 200, R"("isError":true)"},
      {unknown, "Origin: https://example.test\r\n", 403, "loopback"},
      {std::string(257 << 10, ' '), "", 413, ""},
  };
  for (const auto& c : cases) {
    const testing::WireMessage answer = AnswerTo(Post(c.body, c.headers, "/mcp"));
    EXPECT_EQ(answer.status, c.status) << c.body.substr(0, 80);
    EXPECT_THAT(answer.body, HasSubstr(c.says));
  }
  EXPECT_TRUE(AnswerTo("GET /mcp HTTP/1.1\r\n\r\n").Has("Allow: POST"));
}

}  // namespace
}  // namespace secateur::agent
