// Inputs far beyond what clients and providers send. The real agent relays each within a memory
// cap.
#include <future>

#include "common/codec/encoder.h"
#include "tests/bench/gauges/gauges.h"
#include "tests/harness/harness.h"
#include "tests/support/status.h"
#include "tests/support/wire/wire.h"

namespace secateur::testing {
namespace {

using ::testing::HasSubstr;

constexpr size_t kMiB = 1 << 20;
constexpr std::string_view kTools = R"([{"name":"Workflow"},{"name":"Read"}])";
constexpr std::string_view kUsage =
    R"({"type":"message","model":"claude-opus-5","usage":{"input_tokens":9,"output_tokens":1}})";

std::string Body(std::string_view tools, std::string_view messages = "[]",
                 std::string_view model = "claude-opus-5") {
  return fmt::format(R"({{"model":"{}","tools":{},"messages":{}}})", model, tools, messages);
}

std::string Post(std::string_view body, std::string_view headers = "") {
  return fmt::format(
      "POST /up/v1/messages HTTP/1.1\r\nHost: localhost\r\n{}Content-Length: {}\r\n\r\n{}", headers,
      body.size(), body);
}

std::string Ok(std::string_view body, std::string_view headers = "") {
  return fmt::format("HTTP/1.1 200 OK\r\nConnection: close\r\n{}Content-Length: {}\r\n\r\n{}",
                     headers, body.size(), body);
}

std::string Array(size_t size, const std::function<std::string(size_t)>& item) {
  std::string array;
  for (size_t i = 0; i < size; ++i) array.append(i == 0 ? "[" : ",").append(item(i));
  return array + "]";
}

std::string ToolsNamedFrom(size_t first, size_t count) {
  return Array(count, [&](size_t i) {
    return fmt::format(R"({{"name":"{}{}"}})", i % 2 == 0 ? "Work" : "tool", first + i);
  });
}

// A gibibyte of one letter, in under a hundred kilobytes.
std::string Bomb(std::string_view start) {
  const std::string letters(kMiB, 'a');
  std::vector<std::string_view> pieces(1024, letters);
  pieces.insert(pieces.begin(), start);
  return codec::Encode(codec::Coding::kZstd, pieces);
}

class AbuseTest : public ::testing::Test {
 protected:
  Wire Call() const { return Wire::To({"127.0.0.1", agent_.proxy_port.number()}); }

  // Checks that the client gets the answer whole. Returns the body that the upstream got.
  std::string Relay(const std::string& request, std::string_view answer = kUsage,
                    std::string_view answer_headers = "") {
    auto received = std::async(std::launch::async, [&] {
      Wire wire = upstream_.Accept();
      std::string body = wire.Read().body;
      wire.Send(Ok(answer, answer_headers));
      return body;
    });
    Wire client = Call();
    client.Send(request);
    const WireMessage response = client.Read();
    EXPECT_EQ(response.status, 200);
    EXPECT_TRUE(response.body == answer);
    return received.get();
  }

  // The agent has grown by less than the cap, and still prunes and meters. Returns its totals.
  Json Survived([[maybe_unused]] size_t cap_mib, int64_t requests) {
    EXPECT_EQ(Relay(Post(Body(kTools))), Body(R"([{"name":"Read"}])"));
    Json totals;
    EXPECT_TRUE(WaitUntil([&] {
      totals = agent_.Api("/v1/usage").at("totals");
      return IntAt(totals, "/requests") == requests + 1;
    }));
    EXPECT_GT(IntAt(totals, "/costMicros"), 0);
#ifndef SECATEUR_SANITIZED
    EXPECT_LT((bench::PeakResidentKb(agent_.process()) - idle_kb_) / 1024, cap_mib);
#endif
    return totals;
  }

  Home home_;
  StandIn unused_;
  WireServer upstream_;
  AgentProcess agent_{home_,
                      unused_,
                      {"--config", home_.Write("c.yaml", HostFileWith("{remove: ['Work*']}")),
                       "--upstream", "up=http://" + upstream_.address().ToString()}};
  // Mostly the program's own pages, so it depends on how that was built.
  const double idle_kb_ = bench::ResidentKb(agent_.process());
};

TEST_F(AbuseTest, AMillionLevelsOfNestingArePrunedAround) {
  const std::string nested = std::string(1'000'000, '[') + std::string(1'000'000, ']');
  const std::string deep_tool = R"({"name":"Read","input_schema":)" + nested + "}";
  EXPECT_TRUE(Relay(Post(Body(R"([{"name":"Workflow"},)" + deep_tool + "]", nested))) ==
              Body("[" + deep_tool + "]", nested));
  Survived(125, 1);
}

TEST_F(AbuseTest, ABodyOfNothingButBracketsGoesOnUntouched) {
  const std::string body = Body(kTools, std::string(16 * kMiB, '[') + std::string(16 * kMiB, ']'));
  EXPECT_TRUE(Relay(Post(body)) == body);
  Survived(5 * 32 + 25, 1);
  EXPECT_THAT(home_.Ok({"status"}), HasSubstr("too_complex"));
}

TEST_F(AbuseTest, AMillionToolNamesArePrunedAHundredThousandAtATime) {
  for (size_t first = 0; first < 1'000'000; first += 100'000) {
    const std::string sent = Relay(Post(Body(ToolsNamedFrom(first, 100'000))));
    EXPECT_EQ(std::ranges::count(sent, '{'), 1 + 50'000);
    EXPECT_EQ(sent.find("Work"), std::string::npos);
  }
  Survived(425, 10);
  EXPECT_LT(standin::OverHttp(agent_.api_port.url())({"/metrics", "", {}, "GET"}).Body().size(),
            100'000);
}

TEST_F(AbuseTest, MillionsOfToolsGoOnUntouched) {
  const std::string body = Body(Array(2'500'000, [](size_t) { return "{}"; }));
  EXPECT_TRUE(Relay(Post(body)) == body);
  Survived(475, 1);
}

TEST_F(AbuseTest, ARequestThatIsABombGoesOnAsItCame) {
  const std::string bomb = Bomb(R"({"system":")");
  EXPECT_EQ(Relay(Post(bomb, "Content-Encoding: zstd\r\n")), bomb);
  Survived(128 + 25, 1);
  EXPECT_THAT(home_.Ok({"status"}), HasSubstr("too_large"));
}

TEST_F(AbuseTest, AnAnswerThatIsABombIsRelayedUnmetered) {
  for (const char* start : {R"({"content":")", "data: "}) {
    Relay(Post(Body(kTools)), Bomb(start), "Content-Encoding: zstd\r\n");
  }
  EXPECT_EQ(IntAt(Survived(2 * 64 + 25, 2), "/unmeteredRequests"), 2);
}

TEST_F(AbuseTest, AnEndlessHeaderIsRefusedEarly) {
  Wire client = Call();
  client.Send("POST /up/v1/messages HTTP/1.1\r\nHost: localhost\r\nX: " + std::string(kMiB, 'a'));
  EXPECT_EQ(client.Read().status, 431);
  Survived(25, 0);
}

TEST_F(AbuseTest, StreamsWithEndlessLinesShareOneBudget) {
  constexpr int kStreams = 24;
  std::vector<std::pair<Wire, Wire>> streams;
  for (int i = 0; i < kStreams; ++i) {
    Wire client = Call();
    client.Send(Post(Body(kTools)));
    Wire upstream = upstream_.Accept();
    upstream.Read();
    upstream.Send("HTTP/1.1 200 OK\r\nConnection: close\r\n\r\ndata: ");
    client.ReadHead();
    streams.emplace_back(std::move(client), std::move(upstream));
  }
  // Kept whole, their lines would take 720 MiB.
  const std::string piece(kMiB / 16, 'a');
  for (size_t sent = 0; sent < 30 * kMiB; sent += piece.size()) {
    for (auto& [client, upstream] : streams) {
      upstream.Send(piece);
      client.ReadBody(sent == 0 ? piece.size() + 6 : piece.size());
    }
  }
  streams.clear();
  Survived(256 + 75, kStreams);
}

}  // namespace
}  // namespace secateur::testing
