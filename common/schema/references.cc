#include "common/schema/references.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include "common/schema/applicators.h"
#include "common/schema/compact.h"

namespace secateur::schema {
namespace {

bool IsAnyOf(json::Value key, std::initializer_list<std::string_view> keywords) {
  return std::ranges::any_of(keywords, [&](std::string_view each) { return key.Is(each); });
}

std::string PercentDecoded(std::string_view text) {
  std::string decoded;
  for (size_t i = 0; i < text.size(); ++i) {
    const std::string_view digits = text.substr(i + 1, 2);
    const char* const end = digits.data() + digits.size();
    unsigned char byte = 0;
    const bool escape =
        text[i] == '%' && digits.size() == 2 &&
        std::from_chars(digits.data(), digits.data() + digits.size(), byte, 16).ptr == end;
    decoded += escape ? static_cast<char>(byte) : text[i];
    if (escape) i += 2;
  }
  return decoded;
}

// The word after each "$defs/" or "definitions/", as in the description "See #/$defs/block."
void AddMentions(std::string_view text, std::vector<std::string>& names) {
  const auto in_word = [](char c) {
    return absl::ascii_isalnum(c) || c == '_' || c == '-' || c == '.';
  };
  for (const std::string_view prefix : {"$defs/", "definitions/"}) {
    for (size_t at = text.find(prefix); at != std::string_view::npos; at = text.find(prefix, at)) {
      at += prefix.size();
      const std::string_view rest = text.substr(at);
      std::string name(rest.begin(), std::ranges::find_if_not(rest, in_word));
      while (name.ends_with('.')) name.pop_back();
      names.push_back(std::move(name));
    }
  }
}

}  // namespace

bool HoldsDefinitions(json::Value member) {
  return member.IsObject() && IsAnyOf(member.Key(), {"$defs", "definitions"});
}

References::References(const Definition& tool) : root_(tool.parameters), blocks_(1) {
  if (!root_.IsObject()) return;
  AddMentions(tool.description.String(), blocks_[0].mentions);
  Walk({.value = root_}, 0);
  for (Block& block : blocks_) {
    for (json::Value& reference : block.references) {
      reference = Resolve(reference);
      // What is not a subschema has not been searched for references of its own.
      resolved_ &= block_of_.contains(reference.Raw().data());
    }
  }
  if (resolved_) MarkUsed();
}

void References::Walk(Subschema schema, int depth) {
  if (depth > kMaxDepth) resolved_ = false;
  if (!resolved_) return;
  if (schema.value.IsArray()) {
    ReadText(schema.value, schema.block, true, depth);
    return;
  }
  block_of_.emplace(schema.value.Raw().data(), schema.block);
  if (!schema.value.IsObject()) return;
  subschemas_.push_back(schema);
  IndexOf(schema.value);
  for (const json::Value member : schema.value.Members()) WalkKeyword(schema, member, depth);
}

void References::WalkKeyword(const Subschema& schema, json::Value member, int depth) {
  const json::Value key = member.Key();
  const Applicator* applicator = FindApplicator(key);
  if (HoldsDefinitions(member)) {
    for (const auto& [name, definition] : IndexOf(member)) {
      blocks_by_name_.emplace(name, blocks_.size());
      block_of_.emplace(definition.Raw().data(), blocks_.size());
      blocks_.push_back({.parent = schema.block});
      Walk({definition, definition.Key(), blocks_.size() - 1}, depth + 1);
    }
  } else if (applicator != nullptr && (applicator->named || member.IsArray())) {
    IndexOf(member);
    const bool has_names = key.Is("properties") && member.IsObject();
    for (const json::Value child : member.Items()) {
      Walk({child, has_names ? child.Key() : json::Value(), schema.block}, depth + 1);
    }
  } else if (applicator != nullptr) {
    Walk({.value = member, .block = schema.block}, depth + 1);
  } else if (key.Is("$ref")) {
    blocks_[schema.block].references.push_back(member);
  } else if (IsAnyOf(key, {"$anchor", "$dynamicAnchor"})) {
    AddAnchor(member.String(), schema.value);
  } else if (IsAnyOf(key, {"$id", "id"}) && member.IsString()) {
    // Older drafts spell an anchor so. Any other id below the root starts a document of its own.
    const std::string id = member.String();
    if (id.starts_with('#')) {
      AddAnchor(id.substr(1), schema.value);
    } else if (schema.value != root_) {
      resolved_ = false;
    }
  } else if (IsAnyOf(key, {"$dynamicRef", "$recursiveRef"})) {
    resolved_ = false;
  } else if (!IsAnyOf(key, {"$comment", "title", "type", "required", "pattern", "format"})) {
    const bool data = IsAnyOf(key, {"description", "default", "const", "enum", "examples"});
    ReadText(member, schema.block, !data, depth);
  }
}

// An extension, such as OpenAPI's `discriminator`, may hold references or bare names.
void References::ReadText(json::Value value, size_t block, bool extension, int depth) {
  if (depth > kMaxDepth) resolved_ = false;
  if (!resolved_) return;
  if (value.IsString()) {
    std::string text = value.String();
    AddMentions(text, blocks_[block].mentions);
    if (extension) blocks_[block].mentions.push_back(std::move(text));
  }
  if (extension && value["$ref"].IsString()) blocks_[block].references.push_back(value["$ref"]);
  for (const json::Value item : value.Items()) ReadText(item, block, extension, depth + 1);
}

void References::AddAnchor(std::string name, json::Value schema) {
  const auto [entry, added] = anchors_.emplace(std::move(name), schema);
  if (!added && entry->second != schema) entry->second = {};
}

const References::Index& References::IndexOf(json::Value container) {
  const auto [entry, added] = indexes_.try_emplace(container.Raw().data());
  Index& index = entry->second;
  if (!added) return index;
  for (const json::Value item : container.Items()) {
    std::string segment = container.IsArray() ? std::to_string(index.size()) : item.Key().String();
    resolved_ &= index.emplace(std::move(segment), item).second;
  }
  return index;
}

json::Value References::Resolve(json::Value reference) {
  if (!reference.IsString()) return {};
  const std::string uri = reference.String();
  const size_t hash = std::min(uri.find('#'), uri.size());
  if (hash > 0) {
    const std::string id = root_["$id"].String();
    if (uri.substr(0, hash) != id.substr(0, id.find('#'))) return {};
  }
  const std::string fragment = PercentDecoded(uri.substr(std::min(hash + 1, uri.size())));
  const auto find = [](const Index& index, std::string_view name) {
    const auto found = index.find(name);
    return found == index.end() ? json::Value() : found->second;
  };
  if (fragment.empty()) return root_;
  if (fragment[0] != '/') return find(anchors_, fragment);
  json::Value target = root_;
  const std::vector<std::string> segments = absl::StrSplit(fragment.substr(1), '/');
  for (const std::string& segment : segments) {
    target = find(IndexOf(target), absl::StrReplaceAll(segment, {{"~1", "/"}, {"~0", "~"}}));
  }
  return target;
}

void References::MarkUsed() {
  for (std::vector<size_t> pending = {0}; !pending.empty();) {
    Block& block = blocks_[pending.back()];
    pending.pop_back();
    if (std::exchange(block.used, true)) continue;
    pending.push_back(block.parent);
    for (const json::Value target : block.references) {
      targets_.insert(target.Raw().data());
      pending.push_back(block_of_.at(target.Raw().data()));
    }
    for (const std::string& name : block.mentions) {
      while (const auto named = blocks_by_name_.extract(name)) pending.push_back(named.mapped());
    }
  }
  std::erase_if(subschemas_, [&](const Subschema& each) { return !blocks_[each.block].used; });
}

std::vector<json::Value> References::Unused(json::Value definitions) const {
  std::vector<json::Value> unused;
  for (const json::Value each : definitions.Members()) {
    if (!blocks_[block_of_.at(each.Raw().data())].used) unused.push_back(each);
  }
  return unused;
}

bool References::IsReferenced(json::Value value) const {
  const std::string_view raw = value.Raw();
  const auto next = targets_.lower_bound(raw.data());
  return next != targets_.end() && *next < raw.data() + raw.size();
}

}  // namespace secateur::schema
