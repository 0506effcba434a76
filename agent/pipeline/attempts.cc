#include "agent/pipeline/attempts.h"

#include <algorithm>

#include <fmt/format.h>

#include "agent/conversation/earlier_edits.h"
#include "common/base/hash.h"
#include "common/base/text.h"

namespace secateur::agent {
namespace {

// A conversation has had every tool that it called, unless that came by a reference or a load.
void SpareCalls(const Request& request, EditSpec& spec) {
  for (const ToolCall& call : request.history.calls) {
    const rules::ToolId id = call.name.Id();
    if (!HasTool(spec.referenced, id) && !HasTool(spec.loaded, id) && id != spec.loader) {
      AddName(id.full(), spec.spared);
    }
  }
}

// The same for a client's retries of one request, whatever it changes in its first system block.
uint64_t SearchKey(const Request& request, const Offer& offer) {
  const std::vector<Mark>& marks = request.history.marks;
  return Mix(offer.manifest.hash, marks.empty() ? 0 : Hash(marks.back().id.Raw()));
}

}  // namespace

Attempts::Attempts(const Context& context, const ParsedBody& body) : context_(context) {
  const Terms& terms = context_.rules.terms;
  const Situation situation = context_.conversation.situation();
  const Choice choice = ChooseEdit(situation, terms);
  pin_state_ = choice.pin_state;
  if (pin_state_ == PinState::kAdopted) context_.conversation.ForgetPin();

  switch (choice.source) {
    case EditSource::kPin:
      Prepare(body, FromPin(body));
      break;
    case EditSource::kCurrentLists:
    case EditSource::kCurrentListsSparingCalls:
      Prepare(body, FromLists(body, terms.current, choice.source != EditSource::kCurrentLists));
      break;
    case EditSource::kNoLists:
      Prepare(body, FromLists(body, NoLists(), /*spare_calls=*/false));
      break;
    case EditSource::kUntouched:
      Prepare(body, Original(body));
      break;
  }
  if (pieces().empty()) {
    if (situation.attested && spec_.lists->empty() && !terms.current->empty()) {
      fail_open_ = FailOpen::kAttestedRequest;
    }
  } else if (context_.is_signed) {
    FailOpenFor(body, FailOpen::kSignedRequest);
  } else if (body.request().unknown_choice && !situation.bound) {
    // For bound thinking the original is sure to be refused, which the edit is not.
    FailOpenFor(body, FailOpen::kUnknownToolChoice);
  }
}

std::shared_ptr<const Planned> Attempts::PlanFor(const ParsedBody& body,
                                                 const EditSpec& spec) const {
  return context_.planner.PlanFor(body, context_.offer, spec, *context_.rules.observed,
                                  context_.loading);
}

Attempts::Candidate Attempts::Complete(const ParsedBody& body, EditSpec spec,
                                       bool keeps_prompt) const {
  const Request& request = body.request();
  std::vector<Load> loads;
  // If a model that was named as one that does not bind refuses a restored tool, it goes without.
  if (!refused_as_bound_ || spec.loading != Loading::kByRestoring) {
    loads = ReadLoads(request, body.dialect(), spec.loader, spec.loading, &context_.memory);
  }
  if (!request.history.continues) {
    spec.loaded.clear();
    spec.loaded_all = false;
  }
  spec.AddLoads(loads);
  spec.AddNeeds(request, body.dialect(), keeps_prompt);
  return {std::move(spec), std::move(loads)};
}

Attempts::Candidate Attempts::FromLists(const ParsedBody& body, FrozenListsPtr lists,
                                        bool spare_calls) const {
  Candidate candidate =
      Complete(body, NewSpec(std::move(lists), context_.loader, context_.loading, body.request()),
               /*keeps_prompt=*/false);
  if (spare_calls) SpareCalls(body.request(), candidate.spec);
  return candidate;
}

Attempts::Candidate Attempts::FromPin(const ParsedBody& body) const {
  const Situation& situation = context_.conversation.situation();
  EditSpec spec = situation.pin->edit;
  // It has changed to an older model, which has no cache of it either.
  if (!situation.bound && spec.loading != Loading::kNone &&
      context_.loading == Loading::kByRestoring) {
    spec.loading = context_.loading;
    spec.loader = context_.loader;
  }
  return Complete(body, std::move(spec), /*keeps_prompt=*/situation.bound);
}

Attempts::Candidate Attempts::Original(const ParsedBody& body) const {
  return Complete(body, NoEdit(body.request()), /*keeps_prompt=*/false);
}

void Attempts::Prepare(const ParsedBody& body, Candidate candidate) {
  spec_ = std::move(candidate.spec);
  planned_ = candidate.planned ? std::move(candidate.planned) : PlanFor(body, spec_);
  const Plan& plan = planned_->plan;
  edited_ = Edit(body, plan, candidate.loads, planned_->proven.load(std::memory_order_relaxed));
  if (edited_.failure != FailOpen::kNone) return FailOpenFor(body, edited_.failure);
  planned_->proven.store(true, std::memory_order_relaxed);
  bytes_ = static_cast<int64_t>(edited_.size);

  loaded_now_.clear();
  for (const Load& load : candidate.loads) {
    if (!load.is_new) continue;
    for (const size_t tool : ToolsLoadedBy(load, plan)) loaded_now_.push_back(tool);
  }
  NoteMove(body, candidate.loads);
}

void Attempts::NoteMove(const ParsedBody& body, std::span<const Load> loads) {
  moved_from_ = nullptr;
  const Pin* pin = context_.conversation.situation().pin;
  if (pin == nullptr || (KeepsPin() && loaded_now_.empty())) return;
  EditSpec before = pin->edit;
  before.AddReferences(body.request());
  for (const Load& load : loads) {
    if (!load.is_new) before.AddLoads({&load, 1});
  }
  std::shared_ptr<const Planned> planned = PlanFor(body, before);
  if (planned->prefix() != planned_->prefix()) moved_from_ = std::move(planned);
}

void Attempts::FailOpenFor(const ParsedBody& body, FailOpen reason) {
  // Our loader alone is no loss.
  if (planned_->plan.cut != nullptr) fail_open_ = reason;
  Prepare(body, Original(body));
}

bool Attempts::KeepsPin() const {
  const Pin* pin = context_.conversation.situation().pin;
  if (pin == nullptr) return false;
  const EditSpec& pinned = pin->edit;
  const bool same_loads = !context_.may_be_continued ||
                          (spec_.loaded == pinned.loaded && spec_.loaded_all == pinned.loaded_all);
  return spec_.lists->hash == pinned.lists->hash && spec_.loader == pinned.loader &&
         spec_.loading == pinned.loading && same_loads &&
         std::ranges::includes(pinned.spared, planned_->plan.spared) &&
         (pin_state_ == PinState::kPinned ||
          pin->generation >= context_.rules.terms.move_generation);
}

void Attempts::CommitPin() {
  if (KeepsPin()) return context_.conversation.Commit(std::nullopt, pin_state_);
  Pin pin{.edit = {spec_.lists, spec_.loader, spec_.loading, planned_->plan.spared},
          .generation = context_.rules.terms.move_generation,
          .cuts = planned_->plan.cut != nullptr};
  // Otherwise each request's own history has the loads.
  if (context_.may_be_continued) {
    pin.edit.loaded = spec_.loaded;
    pin.edit.loaded_all = spec_.loaded_all;
  }
  context_.conversation.Commit(std::move(pin), pin_state_);
}

bool Attempts::MayResend() const {
  return !pieces().empty() || context_.conversation.signed_thinking();
}

bool Attempts::WasRefused(uint64_t effect) const {
  return std::ranges::count(refused_, effect) > 0;
}

std::string Attempts::MissingTool(const ParsedBody& body) const {
  const Request& request = body.request();
  const Pin* pin = context_.conversation.situation().pin;
  if (pin == nullptr) return "";
  const std::shared_ptr<const Planned> pinned = PlanFor(body, pin->edit);
  if (pinned->plan.cut == nullptr) return "";
  NameSet needed;
  AddNames(request.chosen, needed);
  AddNames(request.required, needed);
  for (const CutTool& tool : pinned->plan.cut->tools) {
    const rules::ToolId& id = context_.offer.manifest.tools[tool.index].id;
    if (tool.action != rules::Action::kCompact &&
        (HasTool(needed, id) || HasTool(planned_->plan.spared, id))) {
      return id.full();
    }
  }
  return "";
}

bool Attempts::PrepareNext(const ParsedBody& body, int status, std::string_view answer) {
  const RefusalCause cause = CauseOfRefusal(answer);
  refused_.push_back(planned_->plan.effect);
  gave_up_on_binding_ = cause == RefusalCause::kBoundThinking;
  if (cause == RefusalCause::kBoundThinking) {
    refused_as_bound_ = true;
    context_.conversation.BelieveBound();
  }
  const Situation& situation = context_.conversation.situation();
  std::optional<Candidate> pinned;
  if (situation.pin != nullptr) {
    pinned = FromPin(body);
    pinned->planned = PlanFor(body, pinned->spec);
  }
  const std::string missing = MissingTool(body);

  switch (ChooseRemedy({
      .cause = cause,
      .resends = resends_.size(),
      .body_is_fixed = context_.is_signed || context_.rules.terms.halt == v1::HALT_STRICT,
      .bound = situation.bound,
      .pinned = pinned.has_value(),
      .pin_is_certain = context_.conversation.pin_is_certain(),
      .tried_pin = pinned && WasRefused(pinned->planned->plan.effect),
      .tried_original = WasRefused(0),
      .needs_missing_tool = !missing.empty(),
  })) {
    case Remedy::kNone:
      return false;
    case Remedy::kExplain:
      explanation_ = fmt::format(
          "this request needs the tool {0}, which a list had taken out when the conversation "
          "began, and the model's earlier reasoning is valid only without it. Run `secateur keep "
          "{0}` and start a new conversation. The provider said: {1}",
          Printable(missing), answer);
      return false;
    case Remedy::kSendOriginal:
      undone_ = planned_;
      Prepare(body, Original(body));
      resends_.push_back({status, Resent::kOriginal});
      break;
    case Remedy::kReturnToPin:
      pin_state_ = PinState::kPinned;
      fail_open_ = FailOpen::kNone;
      Prepare(body, *std::move(pinned));
      resends_.push_back({status, Resent::kEarlierEdit});
      break;
    case Remedy::kSearch:
      if (!PrepareEarlierEdit(body)) return false;
      resends_.push_back({status, Resent::kEarlierEdit});
      break;
  }
  gave_up_on_binding_ = false;
  return true;
}

bool Attempts::PrepareEarlierEdit(const ParsedBody& body) {
  const Request& request = body.request();
  const uint64_t key = SearchKey(request, context_.offer);
  if (!untried_) {
    const rules::ToolId& offered = context_.offer.Loader(Loading::kByReference);
    untried_ =
        EarlierEdits(DistinctStates(context_.rulebook.settings().policy,
                                    {.client = context_.client, .path = context_.path}, request),
                     request, offered.full().empty() ? LoaderOf(context_.client) : offered,
                     context_.loading == Loading::kByReference && !offered.full().empty());
    std::ranges::reverse(*untried_);
    // A rate limit may have cut short the search of this request's last try.
    for (const uint64_t effect : context_.memory.RefusedEdits(key)) refused_.push_back(effect);
  }
  while (!untried_->empty()) {
    EditSpec spec = std::move(untried_->back());
    untried_->pop_back();
    if (spec.loading != Loading::kNone && spec.loading != body.dialect().loading) continue;
    // What other parts of the request name has most likely been needed from its first turn on.
    AddNames(request.required, spec.spared);
    Candidate candidate = Complete(body, std::move(spec), /*keeps_prompt=*/true);
    candidate.planned = PlanFor(body, candidate.spec);
    if (WasRefused(candidate.planned->plan.effect)) continue;
    context_.memory.NoteRefusedEdits(key, refused_);
    context_.conversation.ForgetPin();
    pin_state_ = PinState::kAdopted;
    fail_open_ = FailOpen::kNone;
    Prepare(body, std::move(candidate));
    return true;
  }
  context_.memory.NoteRefusedEdits(key, {});
  return false;
}

bool Attempts::FellBack() const {
  return !resends_.empty() && resends_.back().body == Resent::kOriginal;
}

void Attempts::Describe(RequestRecord& record) const {
  const Plan& plan = planned_->plan;
  const bool pinned = context_.conversation.situation().pin != nullptr;
  record.pin_state = !pinned ? pin_state_ : moved_from_ ? PinState::kMoved : PinState::kPinned;
  record.applied = plan.cut;
  if (fail_open_ != FailOpen::kAttestedRequest) record.projected = planned_->projected;
  if (moved_from_) record.moved_from = moved_from_->plan.cut;
  // A rejection counts against the revisions that were tried, or no gate could see it.
  record.lists = (FellBack() ? undone_ : planned_)->revisions;
  record.sent_bytes = bytes_;
  record.loaded_now = loaded_now_;
  if (plan.could_defer) {
    const bool has_loader = !context_.offer.Loader(Loading::kByReference).full().empty();
    record.not_deferred = has_loader && context_.loading == Loading::kNone
                              ? NotDeferred::kCannotLoad
                              : NotDeferred::kNoLoader;
  }
  record.fail_open = fail_open_;
  record.resends = resends_;
  record.binding_rejected = gave_up_on_binding_;
}

}  // namespace secateur::agent
