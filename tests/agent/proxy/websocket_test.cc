#include "common/http/websocket.h"

#include <future>

#include "tests/agent/proxy/fixture.h"

namespace secateur::agent {
namespace {

namespace ws = http::websocket;
using namespace std::string_view_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using testing::Wire;

// Each message as "OPCODE:PAYLOAD", then the error if there is one. Fed byte by byte.
std::vector<std::string> Messages(std::string_view bytes, bool deflate = false) {
  ws::Reader reader({.deflate = deflate}, 100);
  std::vector<std::string> messages;
  std::string data;
  for (const char& byte : bytes) {
    std::string_view input(&byte, 1);
    const auto opcode = reader.Read(input, [&](std::string_view piece) {
      data += piece;
      return absl::OkStatus();
    });
    if (!opcode.ok()) {
      messages.push_back(testing::ErrorOf(opcode));
      break;
    }
    if (!*opcode) continue;
    messages.push_back(fmt::format(
        "{}:{}", static_cast<int>(**opcode),
        ws::IsControl(**opcode) ? std::string(reader.control()) : std::exchange(data, "")));
  }
  return messages;
}

TEST(FramesTest, ReadsTheExamplesOfBothRfcs) {
  EXPECT_THAT(Messages("\x81\x85\x37\xfa\x21\x3d\x7f\x9f\x4d\x51\x58"), ElementsAre("1:Hello"));
  EXPECT_THAT(Messages("\x01\x03Hel\x89\x01!\x80\x02lo"), ElementsAre("9:!", "1:Hello"));
  // The second message refers to the first, and the third ends with a final block.
  EXPECT_THAT(Messages("\xc1\x07\xf2\x48\xcd\xc9\xc9\x07\x00\xc1\x05\xf2\x00\x11\x00\x00"
                       "\xc1\x08\xf3\x48\xcd\xc9\xc9\x07\x00\x00\xc1\x05\xf2\x00\x11\x00\x00"sv,
                       true),
              ElementsAre("1:Hello", "1:Hello", "1:Hello", "1:Hello"));
}

TEST(FramesTest, RefusesMalformedFramesAndLongMessages) {
  for (const std::string_view bytes :
       {"\x80\x00"sv, "\x01\x00\x81\x00"sv, "\xc1\x00"sv, "\x91\x00"sv, "\x83\x00"sv, "\x8b\x00"sv,
        "\x09\x00"sv, "\x89\x7e\x00\x7e"sv}) {
    EXPECT_THAT(Messages(bytes), ElementsAre(HasSubstr("malformed")));
  }
  for (const size_t size : {100, 101}) {
    const std::string text(size, 'a');
    const std::string_view piece = text;
    std::string frame;
    ws::AppendClientFrame(frame, ws::Opcode::kText, {&piece, 1}, {.deflate = true});
    EXPECT_THAT(Messages(frame, true), ElementsAre(HasSubstr(size == 100 ? text : "larger than")));
  }
}

class WebSocketTest : public ProxyTest {
 protected:
  struct End {
    void Say(std::string_view text) {
      std::string frame;
      ws::AppendClientFrame(frame, ws::Opcode::kText, {&text, 1}, {});
      wire->Send(frame);
    }

    std::string Hear() {
      std::string data;
      while (true) {
        if (unread.empty()) unread = wire->ReadRaw(1);
        std::string_view input = unread;
        const auto opcode = reader.Read(input, [&](std::string_view piece) {
          data += piece;
          return absl::OkStatus();
        });
        unread.erase(0, unread.size() - input.size());
        if (opcode.value()) return ws::IsControl(**opcode) ? std::string(reader.control()) : data;
      }
    }

    std::optional<Wire> wire;
    ws::Reader reader{{}, SIZE_MAX};
    std::string unread;
  };

  void Open() {
    client_.wire = Connect();
    server_.wire = Deliver(*client_.wire,
                           "GET /up/v1/responses HTTP/1.1\r\nConnection: Upgrade\r\n"
                           "Upgrade: websocket\r\n\r\n");
    server_.wire->Send("HTTP/1.1 101 Go\r\nConnection: upgrade\r\nUpgrade: websocket\r\n\r\n");
    ASSERT_EQ(client_.wire->ReadHead().status, 101);
  }

  static std::string Event(std::string_view type, std::string_view fields = "") {
    return fmt::format(R"({{"type":"{}"{}}})", type, fields);
  }

  // Returns what the provider got.
  std::string Create(std::string_view fields) {
    client_.Say(Event("response.create", fields));
    return server_.Hear();
  }

  void Relay(std::string_view type, std::string_view fields = "") {
    server_.Say(Event(type, fields));
    EXPECT_EQ(client_.Hear(), Event(type, fields));
  }

  End client_;
  End server_;
};

TEST_F(WebSocketTest, EachRequestIsEditedAndGetsTheEventsOfItsLane) {
  Open();
  EXPECT_EQ(Create(R"(,"input":"aCUT")"), Event("response.create", R"(,"input":"a")"));
  Create(R"(,"stream_id":"b")");
  Relay("codex.rate_limits");
  Relay("response.created", R"(,"stream_id":"b")");
  Relay("response.created");
  Relay("response.completed", ",\n\"stream_id\":\"b\"");
  EXPECT_EQ(interceptor_.Next().response,
            "data: {\"type\":\"response.created\",\"stream_id\":\"b\"}\n\n"
            "data: {\"type\":\"response.completed\", \"stream_id\":\"b\"}\n\n");
  server_.wire->Close();
  const Transcript first = interceptor_.Next();
  EXPECT_EQ(first.status, 200);
  EXPECT_EQ(first.response, "data: {\"type\":\"response.created\"}\n\n");
  EXPECT_EQ(first.ending, Ending::kUpstreamFailed);
}

TEST_F(WebSocketTest, SendsTheOriginalInPlaceOfARejectedEdit) {
  Open();
  Create(R"(,"input":"aCUT")");
  server_.Say(Event("error", R"(,"status":400,"error":"resend")"));
  EXPECT_THAT(server_.Hear(), HasSubstr("aCUT"));
  Relay("error", R"(,"status":429)");
  EXPECT_EQ(interceptor_.Next().status, 429);
}

TEST_F(WebSocketTest, NeverRunsARequestTwiceForAnErrorAboutAnotherMessage) {
  Open();
  client_.Say("CUT is no JSON");
  EXPECT_EQ(server_.Hear(), "CUT is no JSON");
  Create(R"(,"input":"aCUT")");
  Relay("error", R"(,"status":400,"error":"resend")");
}

TEST_F(WebSocketTest, MetersAResponseThatTheProviderBeganItself) {
  Open();
  Relay("response.created", R"(,"response":{"previous_response_id":"resp_1"})");
  Relay("response.completed");
  const Transcript successor = interceptor_.Next();
  EXPECT_EQ(successor.request, R"({"previous_response_id":"resp_1"})");
  EXPECT_THAT(successor.response, HasSubstr("response.completed"));
}

TEST_F(WebSocketTest, CarriesLargeMessagesAndPings) {
  Open();
  const std::string input = fmt::format(R"(,"input":"{}")", std::string(9 << 20, 'x'));
  auto sending = std::async([&] { client_.Say(Event("response.create", input)); });
  EXPECT_TRUE(server_.Hear() == Event("response.create", input));
  sending.get();
  sending = std::async([&] { server_.Say(Event("response.created", input)); });
  EXPECT_TRUE(client_.Hear() == Event("response.created", input));
  sending.get();
  server_.wire->Send("\x89\x02hi");
  EXPECT_EQ(client_.Hear(), "hi");
  client_.wire->Close();
  EXPECT_EQ(interceptor_.Next().ending, Ending::kClientLeft);
  EXPECT_EQ(proxy_->counters().held_body_bytes, 0);
}

TEST_F(WebSocketTest, ClosesWithAReasonPastTheLimit) {
  options_.limits.edit_bytes = 1000;
  Open();
  client_.Say(std::string(1001, ' '));
  EXPECT_THAT(client_.Hear(), HasSubstr("larger than 1000 bytes"));
}

TEST_F(WebSocketTest, AStopWaitsForTheAnswerAndNoLonger) {
  Open();
  Create("");
  EXPECT_FALSE(proxy_->Drain(std::chrono::milliseconds(50)));
  Relay("response.completed");
  EXPECT_THAT(client_.Hear(), HasSubstr("the agent is stopping"));
  client_.wire->Close();
  EXPECT_TRUE(proxy_->Drain(std::chrono::minutes(1)));
}

}  // namespace
}  // namespace secateur::agent
