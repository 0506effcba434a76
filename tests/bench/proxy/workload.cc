#include "tests/bench/proxy/workload.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include <absl/strings/str_replace.h>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "common/base/text.h"
#include "tests/support/paths.h"
#include "tests/support/traffic/traffic.h"

namespace secateur::bench {
namespace {

namespace json = boost::json;

constexpr size_t kSmallBodyBytes = 100'000;
constexpr size_t kPastTurnBytes = 6000;

// What tools return: source code, with its quotes and line breaks. This project's will do.
const std::string& SourceText() {
  static const std::string text = [] {
    std::vector<std::string> paths;
    for (const auto& file :
         std::filesystem::recursive_directory_iterator(testing::SourcePath("common"))) {
      if (file.path().extension() == ".cc") paths.push_back(file.path());
    }
    std::ranges::sort(paths);
    std::string all;
    for (const std::string& path : paths) all += testing::Contents(path);
    std::erase_if(all, [](unsigned char c) { return c > 127; });  // So that it can be cut anywhere.
    return all;
  }();
  return text;
}

json::value AsConverse(const json::value& messages) {
  json::array tools;
  for (const json::value& tool : messages.at("tools").as_array()) {
    json::object spec{{"name", tool.at("name")}, {"description", tool.at("description")}};
    spec["inputSchema"].emplace_object()["json"] = tool.at("input_schema");
    tools.emplace_back(json::object()).as_object()["toolSpec"] = std::move(spec);
  }
  json::value body = json::parse(
      R"({"system":[{"text":""}],"messages":[{"role":"user","content":[{"text":"Go."}]}]})");
  body.at("system").at(0).at("text") = messages.at("messages").at(1).at("content").at(0).at("text");
  body.as_object()["toolConfig"].emplace_object()["tools"] = std::move(tools);
  return body;
}

void EraseMarkers(json::value& value) {
  if (json::object* object = value.if_object()) {
    object->erase("cache_control");
    for (auto& member : *object) EraseMarkers(member.value());
  } else if (json::array* array = value.if_array()) {
    for (json::value& element : *array) EraseMarkers(element);
  }
}

json::string& LastUserText(json::array& history) {
  json::object& user = std::find_if(history.rbegin(), history.rend(), [](json::value& item) {
                         return item.at("role") == "user";
                       })->as_object();
  json::value& content = user.at(user.contains("parts") ? "parts" : "content");
  return (content.is_string() ? content : content.as_array().back().at("text")).as_string();
}

std::string Signature(const std::string& id) {
  std::string signature;
  while (signature.size() < 300) signature += id;
  return signature;
}

}  // namespace

Workload::Workload(const Api& api, size_t body_bytes, uint64_t seed, size_t conversations,
                   Loader loader)
    : api_(api),
      body_bytes_(body_bytes),
      loader_(loader),
      random_(seed),
      conversations_(conversations) {
  const std::string name(body_bytes < kSmallBodyBytes ? api.small_opening : api.large_opening);
  const testing::Recorded recorded = loader == Loader::kPresent
                                         ? testing::WithLoader(testing::Traffic(name))
                                         : testing::Traffic(name);
  path_ = api.path.empty() ? recorded.target : api.path;
  for (const auto& [field, value] : recorded.headers) {
    const std::string lower = Lowercase(field);
    if (lower == "host" || lower == "content-length") continue;
    opening_.headers.append(field).append(": ").append(value).append("\r\n");
    if (lower.ends_with("session-id")) session_id_ = value;
  }
  json::value body = json::parse(recorded.body);
  if (api.name == "converse") body = AsConverse(body);
  if (api.unmarked) EraseMarkers(body);
  if (api.answer_event.empty()) body.as_object().erase("stream");
  json::array& history = body.at(api.history_key).as_array();
  LastUserText(history).append(" $TASK");
  history.emplace_back("$END");
  const std::string text = json::serialize(body);
  const std::string_view end = R"(,"$END")";
  opening_.front = text.substr(0, text.find(end));
  opening_.back = text.substr(opening_.front.size() + end.size());
}

Call Workload::Next() {
  Conversation& conversation = conversations_[random_() % conversations_.size()];
  if (conversation.turns_left == 0) {
    conversation = Begin();
  } else {
    AddTurn(conversation, conversation.id,
            1 + random_() % std::min(body_bytes_ / 100, kPastTurnBytes), true);
  }
  --conversation.turns_left;
  conversation.id = NewId();
  const size_t size = conversation.front.size() + conversation.back.size();
  const size_t tokens = size / 4;
  const size_t read = std::exchange(conversation.cached_tokens, tokens);
  const auto fill = [&](std::string_view text) {
    return absl::StrReplaceAll(std::string(text), {{"$ID", conversation.id},
                                                   {"$SIGNATURE", Signature(conversation.id)},
                                                   {"$TOKENS", std::to_string(tokens)},
                                                   {"$READ", std::to_string(read)},
                                                   {"$WRITTEN", std::to_string(tokens - read)}});
  };
  return {.path = path_,
          .headers = conversation.headers,
          .body = {conversation.front, conversation.back},
          .body_bytes = size,
          .streamed = !api_.answer_event.empty(),
          .answer_start = fill(api_.answer_start),
          .answer_event = fill(api_.answer_event),
          .answer_end = fill(api_.answer_end)};
}

Workload::Conversation Workload::Begin() {
  Conversation conversation = opening_;
  const std::vector<std::pair<std::string, std::string>> renamed = {
      {session_id_, NewId(session_id_.size())}, {"$TASK", NewId()}};
  for (std::string* text : {&conversation.headers, &conversation.front, &conversation.back}) {
    absl::StrReplaceAll(renamed, text);
  }
  if (loader_ == Loader::kPresent && !api_.load.empty() && random_() % 2 == 0) {
    conversation.front += "," + absl::StrReplaceAll(std::string(api_.load), {{"$ID", NewId()}});
  }
  for (size_t size = 0;
       (size = conversation.front.size() + conversation.back.size()) + 1000 < body_bytes_;) {
    AddTurn(conversation, NewId(), 1 + random_() % std::min(kPastTurnBytes, body_bytes_ - size),
            false);
  }
  conversation.turns_left = 8 + random_() % 17;
  return conversation;
}

void Workload::AddTurn(Conversation& conversation, const std::string& id, size_t text_bytes,
                       bool thought) {
  const std::string_view source = SourceText();
  const std::string text =
      json::serialize(source.substr(random_() % (source.size() - text_bytes), text_bytes));
  const std::string turn = absl::StrReplaceAll(
      std::string(api_.turn), {{"$THOUGHT", std::string(thought ? api_.thought : "")}});
  conversation.front += ',';
  conversation.front +=
      absl::StrReplaceAll(turn, {{"$ID", id}, {"$SIGNATURE", Signature(id)}, {"$TEXT", text}});
}

std::string Workload::NewId(size_t size) {
  std::string id(size, '0');
  for (char& digit : id) digit = "0123456789abcdef"[random_() % 16];
  return id;
}

}  // namespace secateur::bench
