// What the proxy port reads before any pipeline does.
#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "agent/proxy/client_hello.h"
#include "agent/proxy/loader_server.h"
#include "agent/proxy/rewrite.h"
#include "agent/proxy/route.h"
#include "common/http/parser.h"
#include "common/http/websocket.h"
#include "common/json/scratch.h"
#include "tests/fuzz/targets/targets.h"

namespace secateur::fuzz {
namespace {

namespace ws = http::websocket;
namespace proxy = agent::proxy;

using Messages = std::vector<std::pair<ws::Opcode, std::string>>;

constexpr ws::Extensions kDeflate{.deflate = true};
constexpr size_t kMaxMessageBytes = 1 << 16;

// Up to the first error.
Messages ReadMessages(std::string_view bytes, size_t step) {
  ws::Reader reader(kDeflate, kMaxMessageBytes);
  Messages messages;
  std::string data;
  while (!bytes.empty()) {
    std::string_view input = bytes.substr(0, step);
    const size_t offered = input.size();
    const auto opcode = reader.Read(input, [&](std::string_view piece) {
      data += piece;
      return absl::OkStatus();
    });
    Require(data.size() <= kMaxMessageBytes, "no message passes the limit");
    if (!opcode.ok()) break;
    bytes.remove_prefix(offered - input.size());
    if (const std::optional<ws::Opcode> found = *opcode) {
      messages.emplace_back(
          *found, ws::IsControl(*found) ? std::string(reader.control()) : std::exchange(data, ""));
    }
  }
  return messages;
}

size_t Lines(std::string_view head) { return std::ranges::count(head, '\n'); }

}  // namespace

void WebSocket(std::string_view input) {
  const Messages messages = ReadMessages(input, input.size());
  Require(messages == ReadMessages(input, 1), "it does not matter where the bytes are cut");
  std::string again;
  for (const auto& [opcode, text] : messages) {
    const std::string_view piece = text;
    ws::AppendClientFrame(again, opcode, {&piece, 1}, kDeflate);
  }
  Require(messages == ReadMessages(again, 7), "messages survive being framed anew");
}

void Connect(std::string_view input) {
  const std::unique_ptr<http::Parser> parser = http::Parser::Create(http::Incoming::kRequest);
  std::vector<std::string_view> body;
  while (!parser->has_head()) {
    const size_t used = parser->Feed(input, body).value_or(0);
    if (used == 0) return;
    input.remove_prefix(used);
  }
  const http::Head& head = parser->head();
  const agent::Upstreams upstreams = agent::BuiltInUpstreams();
  if (const auto address = proxy::ParseConnectTarget(head.target); address.ok()) {
    Require(Lines(proxy::ConnectHead({.address = *address}, {})) == 3, "a host adds no header");
    const auto* upstream = proxy::UpstreamAt(*address, "", upstreams);
    Require(upstream == nullptr || upstream->second.address == *address,
            "only its own host is read");
  }
  const auto absolute = proxy::ParseAbsoluteTarget(head.target);
  if (!absolute.ok()) return;
  const auto route = proxy::RouteTo(absolute->origin, absolute->rest, upstreams);
  if (!route.ok()) return;
  Require(route->path.starts_with('/'), "a path cannot lengthen the host");
  Require(Lines(proxy::UpstreamHeadAsSent(head, *route, {})) <= head.fields.size() + 3,
          "a URL adds no header");
}

void ClientHello(std::string_view input) {
  const proxy::Opening half = proxy::JudgeOpening(input.substr(0, input.size() / 2));
  const proxy::Opening whole = proxy::JudgeOpening(input);
  Require(half == proxy::Opening::kIncomplete || half == whole, "later bytes change no verdict");
}

void Mcp(std::string_view input) {
  const std::string answer = proxy::AnswerMcp({.method = "POST"}, input).body;
  Require(answer.empty() || static_cast<bool>(json::Scratch()->Parse(answer)), "answers are JSON");
}

}  // namespace secateur::fuzz
