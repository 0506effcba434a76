#include "demo/standin/websocket.h"

#include <array>
#include <atomic>
#include <map>
#include <string>
#include <utility>

#include <absl/strings/escaping.h>
#include <fmt/format.h>
#include <openssl/sha.h>

#include "common/http/blocking.h"
#include "common/http/websocket.h"
#include "demo/standin/framing.h"

namespace secateur::standin {
namespace {

namespace ws = http::websocket;

constexpr std::chrono::minutes kPatience{60};
constexpr size_t kMaxMessageBytes = 256 << 20;

std::string AcceptKey(std::string_view key) {
  const std::string text = std::string(key) + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11";
  std::array<unsigned char, SHA_DIGEST_LENGTH> digest{};
  SHA1(reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest.data());
  return absl::Base64Escape(std::string(digest.begin(), digest.end()));
}

class Session {
 public:
  Session(http::Connection& connection, const http::Request& upgrade, const Respond& respond)
      : connection_(connection), upgrade_(upgrade), respond_(respond) {}

  void Serve(const ws::Extensions& extensions) {
    ws::Reader reader(extensions, kMaxMessageBytes);
    std::string message;
    const auto collect = [&](std::string_view piece) {
      message += piece;
      return absl::OkStatus();
    };
    while (open_ && AwaitInput()) {
      std::string_view input = connection_.unread();
      const auto opcode = reader.Read(input, collect);
      connection_.Skip(connection_.unread().size() - input.size());
      if (!opcode.ok()) return;
      if (*opcode == ws::Opcode::kText) Answer(std::exchange(message, ""));
      if (*opcode == ws::Opcode::kPing) Send(ws::Opcode::kPong, reader.control());
      if (*opcode == ws::Opcode::kClose) return Send(ws::Opcode::kClose, reader.control());
    }
  }

 private:
  bool AwaitInput() {
    const http::Deadline deadline = std::chrono::steady_clock::now() + kPatience;
    return !connection_.unread().empty() ||
           http::Complete(connection_, deadline, [&] { return connection_.Fill(); }).ok();
  }

  void Send(ws::Opcode opcode, std::string_view payload) {
    std::string frame;
    ws::AppendServerFrame(frame, opcode, payload);
    open_ = open_ && http::WriteAll(connection_, {frame}, kPatience).ok();
  }

  void Emit(Json event) {
    if (!lane_.is_null()) event.as_object()["stream_id"] = lane_;
    if (Text(At(event, "type")) == "response.completed") {
      Array& history = histories_[std::string(Text(At(event, "response", "id")))] = input_;
      for (const Json& item : Items(At(event, "response", "output"))) history.push_back(item);
    }
    Send(ws::Opcode::kText, Print(event));
  }

  void Refuse(int status, const Json& error) {
    Emit(Object{{"type", "error"}, {"status", status}, {"error", error}});
  }

  void Answer(const std::string& message) {
    Json body = Parse(message).value_or(nullptr);
    if (Text(At(body, "type")) != "response.create") return;
    lane_ = At(body, "stream_id");
    input_.clear();
    if (const std::string previous(Text(At(body, "previous_response_id"))); !previous.empty()) {
      if (!histories_.contains(previous)) {
        return Refuse(400, Object{{"code", "previous_response_not_found"},
                                  {"message", "Previous response not found."}});
      }
      input_ = histories_[previous];
    }
    if (At(body, "input").is_string()) {
      input_.push_back(Object{{"role", "user"}, {"content", At(body, "input")}});
    }
    for (const Json& item : Items(At(body, "input"))) input_.push_back(item);
    if (At(body, "generate") == Json(false)) return WarmUp(body);

    Object& post = body.as_object();
    for (const char* key : {"type", "stream_id", "previous_response_id"}) post.erase(key);
    post["input"] = input_;
    post["stream"] = true;
    Generate(Print(body));
  }

  void WarmUp(const Json& body) {
    static std::atomic<uint64_t> warm_ups = 0;
    const Object response{
        {"id", fmt::format("resp_{:024x}", Mix(Hash("warm-up"), ++warm_ups))},
        {"object", "response"},
        {"model", At(body, "model")},
        {"output", Array()},
        {"usage", Object{{"input_tokens", 0}, {"output_tokens", 0}, {"total_tokens", 0}}}};
    for (const char* type : {"response.created", "response.completed"}) {
      Emit(Object{{"type", type}, {"response", response}});
    }
  }

  void Generate(std::string body) {
    int status = 0;
    const auto relay = [&](std::string_view chunk) {
      if (status != 200) {
        Refuse(status, At(Parse(chunk).value_or(nullptr), "error"));
        return open_;
      }
      for (Event& event : Unframe(Framing::kSse, chunk).value_or(std::vector<Event>())) {
        Emit(std::move(event.data));
      }
      return open_;
    };
    const bool whole = respond_(
        {upgrade_.target, std::move(body), upgrade_.headers}, [&](int given) { status = given; },
        relay);
    open_ = open_ && whole;
  }

  http::Connection& connection_;
  const http::Request& upgrade_;
  const Respond& respond_;
  bool open_ = true;
  // By response id: its input and its output.
  std::map<std::string, Array> histories_;
  // Of the request under way.
  Json lane_;
  Array input_;
};

}  // namespace

http::Response AcceptWebSocket(const http::Request& upgrade, Respond respond) {
  const ws::Extensions extensions{
      .deflate = upgrade.Header("sec-websocket-extensions").starts_with("permessage-deflate")};
  http::Response response{
      .status = 101,
      .headers = {{"Connection", "Upgrade"},
                  {"Upgrade", "websocket"},
                  {"Sec-WebSocket-Accept", AcceptKey(upgrade.Header("sec-websocket-key"))}}};
  if (extensions.deflate) {
    response.headers.emplace_back("Sec-WebSocket-Extensions", "permessage-deflate");
  }
  response.take_over = [upgrade, extensions,
                        respond = std::move(respond)](http::Connection& connection) {
    Session(connection, upgrade, respond).Serve(extensions);
  };
  return response;
}

}  // namespace secateur::standin
