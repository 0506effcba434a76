#include "common/schema/survey.h"

#include <string>

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include "common/schema/applicators.h"
#include "common/schema/compact.h"

namespace secateur::schema {
namespace {

json::Value Step(json::Value container, const std::string& segment) {
  size_t index = 0;
  std::string scratch;
  for (const json::Value item : container.Items()) {
    if (container.IsArray() ? std::to_string(index++) == segment
                            : item.Key().String(scratch) == segment) {
      return item;
    }
  }
  return {};
}

}  // namespace

Survey::Survey(json::Value root) : root_(root) {
  Walk({root, false}, 0, false);
  while (!references_.empty()) {
    const Visit visit = references_.back();
    references_.pop_back();
    Walk(visit, 0, true);
  }
}

void Survey::Walk(Visit visit, int depth, bool by_reference) {
  const auto [schema, tested] = visit;
  if (!schema.IsObject() || !(tested ? tested_ : seen_).insert(schema.Raw().data()).second) return;
  if (depth > kMaxDepth) {
    complete_ = false;
    return;
  }
  if (!by_reference) schemas_.push_back(schema);
  for (const json::Value member : schema.Members()) {
    const json::Value key = member.Key();
    if (key.Is("$ref")) Follow(member, tested);
    // These give a reference another meaning than its text has.
    if (key.Is("$dynamicRef") || key.Is("$recursiveRef") || (key.Is("$id") && schema != root_)) {
      complete_ = false;
    }
    if (!member.IsObject() && !member.IsArray()) continue;
    const Applicator* applicator = FindApplicator(key);
    if (applicator == nullptr) continue;
    const bool child_tested = tested || applicator->tests;
    if (applicator->named || member.IsArray()) {
      for (const json::Value child : member.Items()) {
        Walk({child, child_tested}, depth + 1, by_reference);
      }
    } else {
      Walk({member, child_tested}, depth + 1, by_reference);
    }
  }
}

void Survey::Follow(json::Value reference, bool tested) {
  const std::string pointer = reference.String();
  std::vector<std::string> segments = absl::StrSplit(pointer, '/');
  json::Value target = segments[0] == "#" ? root_ : json::Value();
  for (size_t i = 1; i < segments.size(); ++i) {
    target = Step(target, absl::StrReplaceAll(segments[i], {{"~1", "/"}, {"~0", "~"}}));
  }
  if (!target) {
    complete_ = false;
    return;
  }
  referenced_.insert(target.Raw().data());
  references_.push_back({target, tested});
}

}  // namespace secateur::schema
