#include "agent/cache/markers.h"

#include <algorithm>
#include <initializer_list>

#include "agent/cache/outline.h"
#include "agent/dialect/prompt.h"
#include "common/base/hash.h"

namespace secateur::agent {
namespace {

using json::Value;

std::string_view ClosingBrace(Value object) { return object.Raw().substr(object.Raw().size() - 1); }

void AddMember(Value object, std::string_view member, Overlay& body) {
  body.InsertAfter(object.Raw().substr(object.Raw().size() - 2, 1), member);
}

bool CanAddMember(Value object, const Overlay& body) {
  const std::string_view text = object.Raw();
  return !object.Members().empty() && body.Intact(text.substr(text.size() - 2));
}

// Thinking and empty text cannot be marked, and a kind that we do not know might not be.
bool CanMark(MarkerSyntax syntax, Value block, const Overlay& body) {
  if (block.IsString()) {
    return syntax != MarkerSyntax::kCachePoint && !block.Is("") && body.Intact(block.Raw());
  }
  if (!CanAddMember(block, body) || block["text"].Is("")) return false;
  const auto any_of = [](std::initializer_list<std::string_view> names, const auto& matches) {
    return std::ranges::any_of(names, matches);
  };
  if (syntax == MarkerSyntax::kCachePoint) {
    return any_of({"text", "toolResult", "toolUse", "image"},
                  [&](std::string_view key) { return static_cast<bool>(block[key]); });
  }
  const Value type = block["type"];
  return any_of({"text", "tool_result", "tool_use", "image", "document"},
                [&](std::string_view name) { return type.Is(name); });
}

class PrefixFinder {
 public:
  PrefixFinder(MarkerSyntax syntax, const Overlay& body, uint64_t seed)
      : syntax_(syntax), body_(body), hash_(seed) {}

  void AddTools(const Request& request) {
    Value last;
    for (const Tool& tool : request.tools) {
      if (tool.deferred || !body_.Intact(tool.entry.Raw())) continue;
      bytes_ += std::ssize(tool.entry.Raw());
      if (!tool.built_in && CanAddMember(tool.entry, body_)) last = tool.entry;
    }
    if (last) prefixes_.push_back({hash_, bytes_, last, true});
  }

  void AddContent(Value content, bool shared) {
    if (content.IsString()) AddBlock(content, shared);
    for (const Value block : content.Elements()) {
      if (!shared || !IsBillingBlock(block)) AddBlock(block, shared);
    }
  }

  std::vector<Prefix> Take() { return std::move(prefixes_); }

 private:
  void AddBlock(Value block, bool shared) {
    hash_ = Mix(hash_, Hash(block.Raw()));
    bytes_ += std::ssize(block.Raw());
    if (CanMark(syntax_, block, body_)) prefixes_.push_back({hash_, bytes_, block, shared});
  }

  const MarkerSyntax syntax_;
  const Overlay& body_;
  uint64_t hash_;
  int64_t bytes_ = 0;
  std::vector<Prefix> prefixes_;
};

void FindMarkers(Value blocks, bool look_inside, std::vector<Value>& markers) {
  for (const Value block : blocks.Elements()) {
    if (look_inside) FindMarkers(block["content"], false, markers);
    if (const Value marker = block["cache_control"]; marker.IsSet()) markers.push_back(marker);
  }
}

}  // namespace

bool MentionsMarker(MarkerSyntax syntax, Value root) {
  return root.Mentions(syntax == MarkerSyntax::kCachePoint ? "cachePoint" : "cache_control");
}

std::vector<Prefix> PrefixesOf(MarkerSyntax syntax, const Request& request, const Overlay& body,
                               uint64_t seed) {
  PrefixFinder finder(syntax, body, seed);
  finder.AddTools(request);
  finder.AddContent(request.prompt.at(0), true);
  for (const Value message : request.prompt.at(1).Elements()) {
    finder.AddContent(message["content"], false);
  }
  return finder.Take();
}

void AddMarker(MarkerSyntax syntax, const Prefix& prefix, Overlay& body) {
  const Value block = prefix.last;
  if (syntax == MarkerSyntax::kCachePoint) {
    body.InsertAfter(ClosingBrace(block), R"(,{"cachePoint":{"type":"default"}})");
  } else if (block.IsString()) {
    // A string is short for one text block, and only the long form has room for a marker.
    body.Replace(block.Raw().substr(0, 1), R"([{"type":"text","text":")");
    body.InsertAfter(block.Raw(), R"(,"cache_control":{"type":"ephemeral"}}])");
  } else {
    AddMember(block, R"(,"cache_control":{"type":"ephemeral"})", body);
  }
}

bool Lengthen(Value root, const Request& request, Overlay& body) {
  std::vector<Value> markers;
  FindMarkers(root["tools"], false, markers);
  FindMarkers(request.prompt.at(0), false, markers);
  for (const Value message : request.prompt.at(1).Elements()) {
    FindMarkers(message["content"], true, markers);
  }
  if (const Value marker = root["cache_control"]; marker.IsSet()) markers.push_back(marker);
  const auto can_lengthen = [&](Value marker) {
    return !marker["ttl"] && CanAddMember(marker, body);
  };
  if (markers.empty() || !std::ranges::all_of(markers, can_lengthen)) return false;
  for (const Value marker : markers) AddMember(marker, R"(,"ttl":"1h")", body);
  return true;
}

}  // namespace secateur::agent
