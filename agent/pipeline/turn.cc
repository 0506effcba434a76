// A turn up to the provider's answer; turn_answer.cc has the rest.
#include "agent/pipeline/turn.h"

#include <algorithm>

#include "agent/dialect/prompt.h"
#include "common/base/hash.h"
#include "common/http/message/url.h"
#include "common/rules/lists.h"

namespace secateur::agent {
namespace {

constexpr size_t kLargestSample = 1 << 20;

// A conversation has had every tool that it called, unless that came back by a reference.
RequiredTools SparingCalled(const Request& request) {
  RequiredTools needs = RequiredBy(request);
  needs.Spare(request.history.calls);
  std::erase_if(needs.spared, [&](const std::string& name) {
    return std::ranges::binary_search(needs.referenced, name);
  });
  needs.Spare(request.required);
  return needs;
}

uint64_t NewestMark(const History& history) {
  for (auto mark = history.marks.rbegin(); mark != history.marks.rend(); ++mark) {
    if (const uint64_t key = MarkKey(mark->id); key != 0) return key;
  }
  return 0;
}

}  // namespace

Turn::Turn(PipelineState& shared, std::shared_ptr<const Rulebook> rulebook, const RequestHead& head,
           const ApiPath& route)
    : shared_(shared),
      rulebook_(std::move(rulebook)),
      dialect_(route.dialect),
      counts_tokens_(route.counts_tokens),
      enveloped_(route.enveloped),
      caller_(ReadCaller(head.headers)),
      client_(rules::ClientOf(caller_.user_agent)),
      path_(route.counts_tokens ? head.path.substr(0, head.path.rfind('/')) : head.path),
      rules_(rulebook_->For(client_, path_)) {
  record_.start = shared_.clock();
  record_.client = client_;
  record_.upstream = head.upstream;
  record_.host = head.host;
  record_.requested_model = http::PercentDecode(route.model);
  record_.lists = rules_->revisions;
  const auto& flat_fee = rulebook_->settings().subscription;
  const auto set = flat_fee.find(head.upstream);
  record_.subscription =
      set != flat_fee.end() ? set->second : caller_.subscription || head.upstream == "chatgpt";
}

Outgoing Turn::OnRequest(std::string_view text) {
  text_ = text;
  record_.received_bytes = record_.sent_bytes = std::ssize(text);
  try {
    if (enveloped_) envelope_ = Envelope::Open(text);
    if (envelope_ != nullptr) {
      text_ = envelope_->request();
      dialect_ = &envelope_->dialect();
    }
    Read(ParsedBody(text_, dialect_, &shared_.bodies));
    return Prepared();
  } catch (const std::exception&) {
    edited_ = {};
    edition_ = nullptr;
    planned_ = nullptr;
    OnRequestUnread("exception");
    return {};
  }
}

Outgoing Turn::Prepared() {
  return envelope_ != nullptr ? envelope_->Seal(edited_.pieces) : edited_.pieces;
}

void Turn::OnRequestUnread(std::string_view reason) {
  if (!rules_->terms.current->empty()) record_.fail_open = reason;
}

void Turn::Read(const ParsedBody& body) {
  const Request& request = body.request();
  dialect_ = &body.dialect();
  if (record_.requested_model.empty()) SetLabel(record_.requested_model, request.model);
  record_.asks_caching = static_cast<bool>(request.breakpoint);
  record_.asks_long_lifetime = request.breakpoint["ttl"].Is("1h");
  if (const std::string_view flaw = body.Flaw(); !flaw.empty()) return OnRequestUnread(flaw);

  if (!request.tools.empty()) {
    offer_ = shared_.planner.OfferOf(body);
    record_.manifest = {offer_, &offer_->manifest};
  }
  if (!counts_tokens_) shared_.census.Count(client_, dialect_->name, offer_);
  const Clues clues(request, caller_.session, offer_ == nullptr ? 0 : offer_->tool_names);
  Recognise(body, clues);
  if (offer_ == nullptr || (counts_tokens_ && !found_ && !accepted_.bound)) return;

  Choose(body, clues);
  // Most turns are found by a mark, and need not hash their words.
  const bool by_mark = found_ && found_->by_mark && KeepsPin();
  accepted_.names = by_mark ? std::vector{clues.SessionAndTools()} : clues.Left();
  accepted_.marks = {NewestMark(request.history)};

  if (record_.pin_state == PinState::kOpening && text_.size() <= kLargestSample &&
      !counts_tokens_ && shared_.sink.WantsSample(record_.requested_model)) {
    record_.prompt_sample = PromptText(request);
  }
}

void Turn::Recognise(const ParsedBody& body, const Clues& clues) {
  const History& history = clues.history();
  answers_ = history.answers;
  signed_thinking_ = history.signed_thinking;
  may_be_continued_ = body.request().may_be_continued;
  const bool opening = answers_ == 0 && !history.continues;
  record_.pin_state = opening ? PinState::kOpening : PinState::kPinned;
  if (!opening || counts_tokens_) found_ = shared_.pins.Find(clues, record_.start);
  // Thinking stays bound while an older model takes a turn.
  accepted_.bound =
      signed_thinking_ && ((found_ && found_->bound) || BindsThinking(record_.requested_model));

  if (clues.session() != 0) {
    conversation_ = clues.session();
  } else if (found_) {
    conversation_ = found_->pin->conversation;
  } else if (offer_ == nullptr) {
    // Without tools it gets no pin, so its words are all that later turns will have.
    conversation_ = clues.Opening();
  } else {
    conversation_ = Mix(Mix(clues.Opening(), absl::ToUnixNanos(record_.start)), ++shared_.unnamed);
  }
}

void Turn::Choose(const ParsedBody& body, const Clues& clues) {
  const Request& request = body.request();
  const Choice choice = agent::Choose(
      {
          .answers = answers_,
          // A count belongs to its conversation even before the first answer.
          .continues = request.history.continues || counts_tokens_,
          .bound = accepted_.bound,
          .pin = found_ ? found_->pin.get() : nullptr,
          .restarted = found_ && found_->pin->adopted_at == answers_ &&
                       found_->pin->examples == clues.Examples(),
      },
      rules_->terms);
  record_.pin_state = choice.pin_state;
  if (choice.pin_state == PinState::kAdopted) {
    found_.reset();
    examples_ = clues.Examples();
  }

  RequiredTools needs =
      RequiredBy(request, found_ ? found_->pin->spared : std::vector<std::string>());
  if (found_) {
    pinned_ = PlanFor(body, *found_->pin->edition,
                      {found_->pin->spared, needs.referenced, needs.needs_a_tool});
  }
  // A conversation that is asked to move to the lists that it has stays as it is.
  const bool same_lists = found_ && found_->pin->edition->hash == choice.edition->hash;
  if (choice.pin_state != PinState::kOpening && !same_lists) needs = SparingCalled(request);

  Prepare(body, choice.edition, needs);
  if (edited_.pieces.empty()) return;
  // For bound thinking the original is sure to be refused, which the edit is not.
  if (request.unknown_choice && !accepted_.bound) FailOpen(body, kUnknownChoice);
  if (caller_.signs_body) FailOpen(body, "signed_request");
}

std::shared_ptr<const Planned> Turn::PlanFor(const ParsedBody& body, const FrozenLists& edition,
                                             const RequiredTools& needs) const {
  return shared_.planner.PlanFor(body, *offer_, edition, *rules_->observed, needs);
}

void Turn::Prepare(const ParsedBody& body, FrozenListsPtr edition, const RequiredTools& needs) {
  edition_ = std::move(edition);
  planned_ = PlanFor(body, *edition_, needs);
  edited_ = Edit(body, planned_->plan, planned_->proven.load(std::memory_order_relaxed));
  if (!edited_.failure.empty()) return FailOpen(body, edited_.failure);
  planned_->proven.store(true, std::memory_order_relaxed);
  record_.sent_bytes = static_cast<int64_t>(edited_.size);
  sent_original_ |= edited_.pieces.empty();
}

void Turn::FailOpen(const ParsedBody& body, std::string_view reason) {
  record_.fail_open = reason;
  Prepare(body, NoLists(), RequiredBy(body.request()));
}

bool Turn::KeepsPin() const {
  return found_ && edition_->hash == found_->pin->edition->hash &&
         planned_->effect() == pinned_->effect() &&
         (record_.pin_state == PinState::kPinned ||
          found_->pin->generation >= rules_->terms.move_generation);
}

bool Turn::MayResend(int status) const {
  return (status == 400 || status == 422) && planned_ != nullptr &&
         (!edited_.pieces.empty() || signed_thinking_);
}

std::optional<Outgoing> Turn::OnRejection(int status, std::string_view answer) {
  const bool binding = IsBindingRejection(answer);
  const bool certain = found_ && found_->certain;
  record_.binding_rejected = binding;
  if (record_.resends.size() == kMostResends || caller_.signs_body ||
      rules_->terms.halt == v1::HALT_STRICT) {
    return std::nullopt;
  }
  // With bound thinking the original is worth trying only if the edit was a guess.
  if (binding ? certain : sent_original_ || (accepted_.bound && found_)) return std::nullopt;

  try {
    const ParsedBody body(text_, dialect_);
    if (!binding) {
      record_.lists = planned_->revisions;
      Prepare(body, NoLists(), RequiredBy(body.request()));
    } else if (!PrepareEarlierEdit(body)) {
      return std::nullopt;
    }
    accepted_.names = Clues(body.request(), caller_.session, offer_->tool_names).Left();
    record_.binding_rejected = false;
    record_.resends.push_back({status, binding ? "earlier_edit" : "original"});
    return Prepared();
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

bool Turn::PrepareEarlierEdit(const ParsedBody& body) {
  accepted_.bound = true;
  ruled_out_.push_back(planned_->effect());
  // Whatever else there is to try, the original gets the last chance.
  const bool last_chance = record_.resends.size() + 1 == kMostResends && !sent_original_;
  std::vector<FrozenListsPtr> editions;
  if (!last_chance) editions = rulebook_->Earlier(client_, path_);
  editions.push_back(NoLists());

  const RequiredTools needs = SparingCalled(body.request());
  for (FrozenListsPtr& edition : editions) {
    if (std::ranges::count(ruled_out_, PlanFor(body, *edition, needs)->effect()) > 0) continue;
    found_.reset();
    record_.pin_state = PinState::kAdopted;
    Prepare(body, std::move(edition), needs);
    return true;
  }
  return false;
}

}  // namespace secateur::agent
