#include "agent/edit/edit.h"

#include <algorithm>

#include "agent/dialect/api_path.h"
#include "agent/edit/splice.h"

namespace secateur::agent {
namespace {

constexpr size_t kMostTools = 200'000;
// Buffers for more items than this are not worth keeping.
constexpr size_t kMostItemsKept = 10'000;

thread_local Request spare_request;

// Whether the edited body is valid, and offers just the tools that the plan keeps.
bool Verifies(const ParsedBody& body, const Plan& plan, std::string_view edited_text) {
  const ParsedBody edited(edited_text, &body.dialect());
  if (!edited.Flaw().empty()) return false;
  const std::vector<Tool>& before = body.request().tools;
  const std::vector<Tool>& after = edited.request().tools;
  size_t next = 0;
  for (size_t i = 0; i < before.size(); ++i) {
    if (plan.actions[i] == Action::kRemove) continue;
    if (next == after.size() || after[next].name.own.Raw() != before[i].name.own.Raw() ||
        after[next].deferred == InPrompt(before[i], plan.actions[i])) {
      return false;
    }
    ++next;
  }
  return next == after.size();
}

}  // namespace

ParsedBody::ParsedBody(std::string_view text, const Dialect* dialect, json::Memory* memory)
    : text_(text),
      root_(memory != nullptr ? document_->Parse(text, *memory) : document_->Parse(text)),
      dialect_(dialect != nullptr ? dialect : &GuessDialect(root_)),
      request_(std::move(spare_request)) {
  request_.Reset(root_);
  dialect_->read_request(root_, request_);
}

ParsedBody::~ParsedBody() {
  if (request_.tools.size() + request_.history.said.size() + request_.history.marks.size() <
      kMostItemsKept) {
    spare_request = std::move(request_);
  }
}

std::string_view ParsedBody::Flaw() const {
  if (document_->too_complex() || request_.tools.size() > kMostTools) return "too_complex";
  if (!root_.IsObject()) return "malformed_json";
  if (request_.duplicate_keys) return "duplicate_keys";
  return request_.unreadable_tools ? "unreadable_tools" : "";
}

Edited Edit(const ParsedBody& body, const Plan& plan, bool proven) {
  if (plan.cut == nullptr) return {.size = body.text().size()};
  Edited edited{.edits = json::Edits(body.text())};
  const bool outside = Splice(body.request(), plan, edited.edits);
  edited.pieces = edited.edits.Gather();
  for (const std::string_view piece : edited.pieces) edited.size += piece.size();

  const size_t deferred = std::ranges::count(plan.actions, Action::kDefer);
  if (edited.size >= body.text().size() + deferred * (kDeferMember.size() + 2)) {
    return {.size = body.text().size(), .failure = "did_not_shrink"};
  }
  if ((outside || !proven) && !Verifies(body, plan, edited.edits.Apply())) {
    return {.size = body.text().size(), .failure = "did_not_verify"};
  }
  return edited;
}

}  // namespace secateur::agent
