#include "common/http/message/message.h"
#include "common/http/message/url.h"
#include "common/http/parser.h"
#include "tests/support/status.h"

namespace secateur::http {
namespace {

TEST(AddressTest, ReadsHostAndPort) {
  EXPECT_EQ(ParseAddress("127.0.0.1:0").value(), (Address{"127.0.0.1", 0}));
  EXPECT_EQ(ParseAddress(" [::1]:65535 ").value().ToString(), "[::1]:65535");
  for (const char* bad : {"", "7420", ":7420", "host", "host:", "host:65536", "host:-1", "::1:80",
                          "[::1]", "[::1", "http://host:80", "host:80/"}) {
    EXPECT_TRUE(absl::IsInvalidArgument(ParseAddress(bad).status())) << bad;
  }
}

TEST(AddressTest, TellsForeignHostsAndOrigins) {
  for (const char* host : {"", "127.0.0.1:7420", "LOCALHOST", "[::1]:80", "127.9.9.9"}) {
    EXPECT_FALSE(IsForeign(host, "")) << host;
  }
  for (const char* host : {"example.com", "127.0.0.1.example.com:80", "0.0.0.0", "xlocalhost"}) {
    EXPECT_TRUE(IsForeign(host, "")) << host;
  }
  EXPECT_FALSE(IsForeign("localhost", "http://localhost:3000"));
  EXPECT_TRUE(IsForeign("localhost", "https://localhost.example.com"));
  EXPECT_TRUE(IsForeign("localhost", "null"));
}

TEST(UrlTest, SplitsAndKeepsSecretsOutOfItsText) {
  ASSERT_OK_AND_ASSIGN(const Url url, ParseUrl("HTTPS://me:p%40ss@Example.com/a%2Fb?key=1"));
  EXPECT_EQ(url.address, (Address{"example.com", 443}));
  EXPECT_EQ(url.credentials, "me:p@ss");
  EXPECT_EQ(url.query, "key=1");
  EXPECT_EQ(url.ToString(), "https://example.com/a%2Fb");
  EXPECT_EQ(ParseUrl("http://[::1]:8080").value().Authority(), "[::1]:8080");
  for (const char* bad : {"example.com", "ftp://host", "http://", "http://host:70000"}) {
    EXPECT_FALSE(ParseUrl(bad).ok()) << bad;
  }
}

TEST(QueryTest, DecodesNamesAndValues) {
  EXPECT_EQ(ParseQuery("a=1+2&b=" + PercentEncode("x&y=+/") + "&c&&d=%zz&a%20b=%3D"),
            (Parameters{{"a", "1 2"}, {"b", "x&y=+/"}, {"c", ""}, {"d", "%zz"}, {"a b", "="}}));
}

// Offers `text` in pieces of `step` bytes, and returns the body.
absl::StatusOr<std::string> Parse(Parser& parser, std::string_view text, size_t step) {
  std::string body;
  std::string unused;
  for (size_t at = 0; at < text.size(); at += step) {
    unused += text.substr(at, step);
    for (size_t used = 1; used > 0 && !unused.empty() && !parser.done(); unused.erase(0, used)) {
      std::vector<std::string_view> pieces;
      ASSIGN_OR_RETURN(used, parser.Feed(unused, pieces));
      for (const std::string_view piece : pieces) body += piece;
    }
  }
  return body;
}

TEST(ParserTest, ReadsTheSameWhereverTheInputIsCut) {
  const std::string text =
      "POST /p?q HTTP/1.1\r\nHost: h\r\nEmpty:\r\nTransfer-Encoding: Chunked\r\n\r\n"
      "3;x=y\r\nabc\r\n10\r\n0123456789abcdef\r\n0\r\nLate: 1\r\n\r\n";
  for (size_t step = 1; step <= text.size(); ++step) {
    const auto parser = Parser::Create(Incoming::kRequest);
    EXPECT_EQ(Parse(*parser, text, step).value(), "abc0123456789abcdef") << step;
    ASSERT_TRUE(parser->done()) << step;
    EXPECT_EQ(parser->head().target, "/p?q");
    EXPECT_EQ(parser->head().fields.size(), 3);
    EXPECT_EQ(parser->head().Find("HOST"), "h");
  }
}

TEST(ParserTest, LimitsAHeadHoweverSlowlyItComes) {
  std::string text = "GET / HTTP/1.1\r\n";
  while (text.size() <= kMaxHeadBytes + 100) text += "Name: value\r\n";
  for (const size_t step : {size_t{13}, size_t{5000}, text.size()}) {
    EXPECT_TRUE(
        absl::IsOutOfRange(Parse(*Parser::Create(Incoming::kRequest), text, step).status()));
  }
}

}  // namespace
}  // namespace secateur::http
