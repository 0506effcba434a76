#include "agent/edit/edit.h"

#include <algorithm>
#include <map>
#include <set>

#include "agent/dialect/api_path.h"
#include "agent/edit/splice.h"

namespace secateur::agent {
namespace {

constexpr size_t kMostTools = 200'000;
// Buffers for more items than this are not worth keeping.
constexpr size_t kMostItemsKept = 10'000;

thread_local Request spare_request;

// Whether the edited body is valid, and offers just the tools that the plan keeps.
bool Verifies(const ParsedBody& body, const Plan& plan, std::span<const Load> loads,
              std::string_view edited_text) {
  const ParsedBody edited(edited_text, &body.dialect());
  if (edited.Flaw() != FailOpen::kNone) return false;
  const std::vector<Tool>& before = body.request().tools;
  // How many more tools of each name there should be than there are, in the prompt and outside it.
  std::map<std::pair<std::string_view, bool>, int> owed;
  std::set<size_t> inserted;
  for (const Load& load : loads) {
    if (plan.loading != Loading::kByInsertion) break;
    for (const size_t tool : ToolsLoadedBy(load, plan)) inserted.insert(tool);
  }
  for (size_t i = 0; i < before.size(); ++i) {
    if (plan.placements[i] == Placement::kGoes && !inserted.contains(i)) continue;
    ++owed[{before[i].name.own.Raw(),
            before[i].deferred || plan.placements[i] == Placement::kHidden}];
  }
  bool owes_loader = !plan.loader.empty();
  for (const Tool& tool : edited.request().tools) {
    if (owes_loader && IsLoadTools(tool, tool.name.Id())) {
      owes_loader = false;
    } else {
      --owed[{tool.name.own.Raw(), tool.deferred}];
    }
  }
  return !owes_loader &&
         std::ranges::all_of(owed, [](const auto& debt) { return debt.second == 0; });
}

}  // namespace

ParsedBody::ParsedBody(std::string_view text, const Dialect* dialect)
    : text_(text),
      root_(document_->Parse(text)),
      dialect_(dialect != nullptr ? dialect : &GuessDialect(root_)),
      request_(std::move(spare_request)) {
  request_.Reset(root_);
  dialect_->read_request(root_, request_);
}

ParsedBody::~ParsedBody() {
  if (request_.tools.size() + request_.history.said.size() + request_.history.marks.size() +
          request_.history.results.size() <
      kMostItemsKept) {
    spare_request = std::move(request_);
  }
}

FailOpen ParsedBody::Flaw() const {
  if (document_->too_complex() || request_.tools.size() > kMostTools) return FailOpen::kTooComplex;
  if (!root_.IsObject()) return FailOpen::kMalformedJson;
  if (request_.duplicate_keys) return FailOpen::kDuplicateKeys;
  return request_.unreadable_tools ? FailOpen::kUnreadableTools : FailOpen::kNone;
}

Edited Edit(const ParsedBody& body, const Plan& plan, std::span<const Load> loads, bool proven) {
  if (plan.effect == 0) return {.size = body.text().size()};
  Edited edited{.edits = json::Edits(body.text())};
  const bool outside = SpliceTools(body.request(), plan, edited.edits);
  SpliceLoads(body.request(), plan, loads, edited.edits);
  edited.pieces = edited.edits.Gather();
  for (const std::string_view piece : edited.pieces) edited.size += piece.size();

  // Deferring shortens the prompt, but need not shorten the body.
  const size_t hidden = std::ranges::count(plan.placements, Placement::kHidden);
  if (plan.loading == Loading::kNone &&
      edited.size >= body.text().size() + hidden * (kDeferMember.size() + 2)) {
    return {.size = body.text().size(), .failure = FailOpen::kDidNotShrink};
  }
  const bool new_load = std::ranges::any_of(loads, &Load::is_new);
  if ((outside || new_load || !proven) && !Verifies(body, plan, loads, edited.edits.Apply())) {
    return {.size = body.text().size(), .failure = FailOpen::kDidNotVerify};
  }
  return edited;
}

}  // namespace secateur::agent
