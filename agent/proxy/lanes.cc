#include "agent/proxy/lanes.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "common/json/scratch.h"

namespace secateur::agent::proxy {
namespace {

using Pieces = std::vector<std::string_view>;

Pieces PiecesOf(Outgoing outgoing, std::string_view original) {
  return outgoing.empty() ? Pieces{original} : Pieces(outgoing.begin(), outgoing.end());
}

bool EndsResponse(json::Value type) {
  return type.Is("response.completed") || type.Is("response.incomplete") ||
         type.Is("response.failed");
}

// Not every error says its status. Codex reads both spellings.
int StatusOf(json::Value error) {
  const int64_t status = error["status"].Int().value_or(error["status_code"].Int().value_or(0));
  return status >= 400 && status < 600 ? static_cast<int>(status) : 500;
}

}  // namespace

Lanes::Lanes(Interceptor& interceptor, const RequestHead& upgrade)
    : interceptor_(interceptor), head_(upgrade) {
  head_.method = "POST";
  head_.on_websocket = true;
}

Pieces Lanes::FromClient(std::unique_ptr<BodyBuffer> message) {
  const std::string_view text = message->view();
  Request* request = nullptr;
  {
    const json::Scratch document;
    const json::Value root = document->Parse(text);
    if (!root["type"].Is("response.create")) {
      // Codex's receipt for an answer gets none itself.
      errors_are_ambiguous_ |= !root["type"].Is("response.processed");
      other_message_ = std::move(message);
      return {text};
    }
    Lane& lane = lanes_[root["stream_id"].String()];
    if (!lane.empty() && lane.front().broke_off) Close(lane, Ending::kUpstreamFailed);
    request = &Open(lane);
    request->continues = root["previous_response_id"].IsSet();
  }
  other_message_.reset();
  request->body = std::move(message);
  return PiecesOf(request->exchange ? request->exchange->OnRequest(text) : Outgoing(), text);
}

std::optional<Pieces> Lanes::FromProvider(std::string_view message) {
  other_message_.reset();
  const json::Scratch document;
  const json::Value event = document->Parse(message);
  const auto lane = lanes_.try_emplace(event["stream_id"].String()).first;
  std::optional<Pieces> instead = OnEvent(lane->second, event, message);
  if (lane->second.empty()) lanes_.erase(lane);
  return instead;
}

std::optional<Pieces> Lanes::OnEvent(Lane& lane, json::Value event, std::string_view text) {
  const json::Value type = event["type"];
  if (type.Is("response.created")) {
    errors_are_ambiguous_ = false;
    if (!lane.empty() && lane.front().answering) Close(lane, Ending::kUpstreamFailed);
    if (lane.empty() && open_requests_ < kMostOpenRequests) AdoptSuccessor(lane, event);
  }
  if (lane.empty()) return std::nullopt;
  if (type.Is("error")) return OnError(lane, StatusOf(event), text);

  Request& request = lane.front();
  if (!request.answering) {
    // Such as news of rate limits.
    if (!type.Is("response.created") && !EndsResponse(type)) return std::nullopt;
    BeginAnswer(request, 200);
  }
  Show(request, text);
  if (EndsResponse(type)) Close(lane, Ending::kComplete);
  return std::nullopt;
}

std::optional<Pieces> Lanes::OnError(Lane& lane, int status, std::string_view event) {
  Request& request = lane.front();
  const bool ambiguous = std::exchange(errors_are_ambiguous_, false);
  if (request.answering) {
    request.broke_off |= !ambiguous;
    if (!ambiguous) Show(request, event);
    return std::nullopt;
  }
  // Behind later requests of its lane, it would be out of order.
  if (!ambiguous && lane.size() == 1 && !request.continues && request.exchange &&
      request.resends++ < kMaxResends && request.exchange->MayResend(status)) {
    if (const std::optional<Outgoing> instead = request.exchange->OnRejection(status, event)) {
      return PiecesOf(*instead, request.body->view());
    }
  }
  BeginAnswer(request, status);
  Close(lane, Ending::kComplete);
  return std::nullopt;
}

// After `response.steer`, the provider goes on with a response that nobody asked for, and bills it.
void Lanes::AdoptSuccessor(Lane& lane, json::Value created) {
  Request& request = Open(lane);
  const json::Value previous = created["response"]["previous_response_id"];
  request.made_up_body =
      fmt::format(R"({{"previous_response_id":{}}})", previous ? previous.Raw() : "null");
  if (request.exchange) request.exchange->OnRequest(request.made_up_body);
}

Lanes::Request& Lanes::Open(Lane& lane) {
  ++open_requests_;
  Request& request = lane.emplace_back();
  request.exchange = interceptor_.Begin(head_);
  return request;
}

void Lanes::Close(Lane& lane, Ending ending) {
  if (lane.front().exchange) lane.front().exchange->OnEnd(ending);
  lane.pop_front();
  --open_requests_;
}

void Lanes::BeginAnswer(Request& request, int status) {
  request.answering = true;
  request.wants_events = request.exchange && request.exchange->OnResponseHead({.status = status});
  request.body.reset();
}

void Lanes::Show(Request& request, std::string_view event) {
  if (!request.wants_events) return;
  std::string line = fmt::format("data: {}", event);
  // In JSON a line break is only ever white space.
  std::ranges::replace_if(line, [](char c) { return c == '\n' || c == '\r'; }, ' ');
  request.exchange->OnResponseData(line += "\n\n");
}

void Lanes::EndAll(Ending ending) {
  for (auto& [id, lane] : lanes_) {
    while (!lane.empty()) Close(lane, ending);
  }
  lanes_.clear();
}

}  // namespace secateur::agent::proxy
