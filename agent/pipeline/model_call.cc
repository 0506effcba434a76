#include "agent/pipeline/model_call.h"

#include <utility>

#include <fmt/format.h>

#include "agent/dialect/models.h"
#include "agent/dialect/prompt.h"
#include "agent/dialect/refusal.h"
#include "common/base/hash.h"
#include "common/http/message/url.h"
#include "common/rules/lists.h"

namespace secateur::agent {
namespace {

constexpr size_t kLargestSample = 1 << 20;

// A list's `paths` name the request that a count is for.
std::string_view PathForLists(std::string_view path, PathKind kind) {
  return kind == PathKind::kTokenCount ? path.substr(0, path.rfind('/')) : path;
}

}  // namespace

ModelCall::ModelCall(PipelineState& shared, std::shared_ptr<const Rulebook> rulebook,
                     const RequestHead& head, const ApiPath& path)
    : shared_(shared),
      rulebook_(std::move(rulebook)),
      start_(shared_.clock()),
      kind_(path.kind),
      dialect_(path.dialect),
      enveloped_(path.enveloped),
      head_(head),
      path_(PathForLists(head.path, path.kind)),
      caller_(ReadCaller(head.headers)),
      client_(rules::ClientOf(caller_.user_agent)),
      billing_(rulebook_->settings(), head, client_),
      callers_(ReadCallers(rulebook_->settings().callers, head.headers)),
      rules_(rulebook_->For(client_, path_, head.upstream, callers_)),
      model_(http::PercentDecode(path.model)),
      recorder_(shared_.metered_bytes) {
  record_.start = start_;
  record_.client = client_;
  record_.upstream = head.upstream;
  record_.host = head.host;
  record_.port = head.port;
  record_.callers = callers_;
  record_.trust = rules_->trust;
  record_.lists = rules_->revisions;
  if (kind_ == PathKind::kUnreadable) record_.fail_open = FailOpen::kUnknownPath;
}

template <typename Work>
void ModelCall::Guarded(const Work& work) {
  try {
    work();
  } catch (const std::exception& error) {
    shared_.sink.NoteFault(error.what());
  }
}

bool ModelCall::IsAuxiliary() const {
  return kind_ == PathKind::kTokenCount || kind_ == PathKind::kFollowUp;
}

Outgoing ModelCall::OnRequest(std::string_view text) {
  text_ = text;
  record_.received_bytes = record_.sent_bytes = std::ssize(text);
  try {
    if (enveloped_) envelope_ = Envelope::Open(text);
    if (envelope_ != nullptr) {
      text_ = envelope_->request();
      dialect_ = &envelope_->dialect();
    }
    const ParsedBody body(text_, dialect_);
    Read(body);
    return WithMarkers(body);
  } catch (const std::exception&) {
    cache_.reset();
    attempts_.reset();
    OnRequestUnread(FailOpen::kException);
    return {};
  }
}

void ModelCall::OnRequestUnread(FailOpen reason) {
  if (kind_ == PathKind::kMaybeInference) kind_ = PathKind::kOther;
  if (kind_ != PathKind::kUnreadable && !rules_->terms.current->empty()) record_.fail_open = reason;
}

Outgoing ModelCall::Prepared() {
  if (!attempts_) return {};
  return envelope_ != nullptr ? envelope_->Seal(attempts_->pieces()) : attempts_->pieces();
}

Outgoing ModelCall::WithMarkers(const ParsedBody& body) {
  CacheState* state = shared_.sink.cache();
  if (state == nullptr || !conversation_ || IsAuxiliary()) return Prepared();
  return cache_.emplace(*state, head_, start_)
      .OnRequest(
          {.request = body.request(),
           .text = text_,
           .syntax = dialect_->markers,
           .client = client_,
           .model = model_,
           .conversation = conversation_->conversation(),
           .tools = attempts_ ? Mix(offer_->manifest.hash, attempts_->prefix()) : 0,
           .levers = rules_->cache,
           .may_edit = !IsSigned() && !conversation_->situation().attested && !may_be_continued_,
           .pays_by_token = !billing_.MayBeFlatFee()},
          Prepared());
}

Clues ModelCall::CluesOf(const ParsedBody& body) const {
  return {body.request(), caller_.session, offer_ == nullptr ? 0 : offer_->tool_names};
}

std::pair<Loading, rules::ToolId> ModelCall::LoadingFor(const ParsedBody& body) const {
  const Request& request = body.request();
  // A client that has lost its connection to our loader still has the calls to it.
  const rules::ToolId load_tools =
      offer_->load_tools.full().empty() && conversation_->situation().has_loaded
          ? CalledLoader(request.history)
          : offer_->load_tools;
  if (load_tools.full().empty() && !offer_->has_tool_search) return {};
  // Tools that stand in the history are not sent again, so a later turn would have none to load.
  if (may_be_continued_ && request.containers[request.front].parent != Request::kRoot) {
    return {Loading::kNone, load_tools};
  }
  Destination destination{
      .model = model_, .host = head_.host, .client_defers = offer_->has_tool_search};
  const auto& defers = rulebook_->settings().defers;
  if (const auto set = defers.find(head_.upstream); set != defers.end()) {
    destination.defers = set->second;
  }
  if (shared_.memory.RefusedDeferral(head_.upstream, model_, start_)) destination.defers = false;
  const Loading loading = SafeLoading(body.dialect(), destination);
  if (loading == Loading::kByReference && offer_->has_tool_search) {
    return {loading, offer_->loader_by_reference};
  }
  return {load_tools.full().empty() ? Loading::kNone : loading, load_tools};
}

void ModelCall::Read(const ParsedBody& body) {
  const Request& request = body.request();
  if (model_.empty()) SetLabel(model_, request.model);
  if (kind_ == PathKind::kUnreadable) return;
  if (kind_ == PathKind::kMaybeInference) {
    kind_ = IsModelCall(request) ? PathKind::kInference : PathKind::kOther;
    if (kind_ == PathKind::kOther) return;
  }
  dialect_ = &body.dialect();
  record_.asks_caching = static_cast<bool>(request.breakpoint);
  record_.asks_long_lifetime = request.breakpoint["ttl"].Is("1h");
  record_.asks_global_cache = request.breakpoint["scope"].Is("global");
  if (const FailOpen flaw = body.Flaw(); flaw != FailOpen::kNone) return OnRequestUnread(flaw);

  may_be_continued_ = request.may_be_continued || head_.on_websocket;
  if (!request.tools.empty()) offer_ = shared_.planner.OfferOf(body);
  if (!IsAuxiliary()) shared_.census.Count(client_, dialect_->name, offer_);
  const Clues clues = CluesOf(body);
  conversation_.emplace(
      shared_.pins, clues,
      Recognition::Facts{
          .time = start_,
          .model_binds = BindsThinking(model_),
          .auxiliary = IsAuxiliary(),
          .attested = billing_.MayBeFlatFee() && (caller_.attested || request.attested),
          .has_tools = offer_ != nullptr,
          .follows_warm_up = shared_.memory.FollowsWarmUp(request.history),
          .serial = ++shared_.requests,
      });
  const bool opening = conversation_->situation().opening;
  record_.pin_state = opening ? PinState::kOpening : PinState::kPinned;
  is_warm_up_ = opening && may_be_continued_ && offer_ == nullptr && request.history.said.empty();
  if (offer_ == nullptr) return;

  auto [loading, loader] = LoadingFor(body);
  record_.loading = loading;
  record_.manifest = {offer_, &offer_->manifest};
  attempts_.emplace(
      Attempts::Context{
          .planner = shared_.planner,
          .memory = shared_.memory,
          .rulebook = *rulebook_,
          .rules = *rules_,
          .offer = *offer_,
          .conversation = *conversation_,
          .client = client_,
          .path = path_,
          .loading = loading,
          .loader = std::move(loader),
          .is_signed = IsSigned(),
          .may_be_continued = may_be_continued_,
      },
      body);
  conversation_->NoteClues(clues, attempts_->KeepsPin());
  if (opening && text_.size() <= kLargestSample && shared_.sink.WantsSample(model_)) {
    record_.prompt_sample = PromptText(request);
    record_.sample_is_system_prompt = !record_.prompt_sample;
    if (!record_.prompt_sample) record_.prompt_sample = SystemText(request);
  }
}

bool ModelCall::MayResend(int status) const {
  return (status == 400 || status == 422) &&
         ((cache_ && cache_->marked()) || (attempts_ && attempts_->MayResend()));
}

std::optional<Outgoing> ModelCall::OnRejection(int status, std::string_view answer) {
  if (CauseOfRefusal(answer) == RefusalCause::kNotTheEdit) return std::nullopt;
  if (cache_ && cache_->OnRejection(status)) return Prepared();
  try {
    const ParsedBody body(text_, dialect_);
    if (!attempts_->PrepareNext(body, status, answer)) return std::nullopt;
    conversation_->NoteClues(CluesOf(body), attempts_->KeepsPin());
    return Prepared();
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

std::string_view ModelCall::Explanation() const {
  return attempts_ ? std::string_view(attempts_->explanation()) : std::string_view();
}

bool ModelCall::OnResponseHead(const ResponseHead& head) {
  status_ = head.status;
  if (Succeeded(status_)) billing_.NoteAnswer(head.headers);
  if (cache_) Guarded([&] { cache_->OnResponseHead(head); });
  if (attempts_) attempts_->ReleaseBody();
  envelope_.reset();
  if (!Succeeded(status_) || dialect_ == nullptr || kind_ == PathKind::kOther) return false;
  if (attempts_) {
    record_.fallback = attempts_->FellBack();
    Guarded([this] {
      const Situation& situation = conversation_->situation();
      // A count that passed has proven a lost pin for free. Any other says nothing new.
      if (!IsAuxiliary() || (situation.bound && situation.pin == nullptr)) attempts_->CommitPin();
      if (situation.opening && attempts_->FellBackFromDeferral()) {
        shared_.memory.NoteRefusedDeferral(head_.upstream, model_, start_);
      }
    });
  }
  if (kind_ == PathKind::kTokenCount) return false;
  recorder_.Begin(*dialect_, head);
  return true;
}

void ModelCall::OnResponseData(std::string_view data) {
  Guarded([&] {
    recorder_.Feed(data);
    // The client may send its next turn before this response has ended.
    if (recorder_.answer() != nullptr && recorder_.answer()->finished) NoteAnswer();
  });
}

void ModelCall::NoteAnswer() {
  const Answer* answer = recorder_.answer();
  if (answer != nullptr && is_warm_up_) shared_.memory.NoteWarmUp(*answer);
  if (answer == nullptr || !attempts_ || std::exchange(answer_noted_, true)) return;
  if (may_be_continued_ && attempts_->Defers()) shared_.memory.NoteCalls(*answer);
  conversation_->NoteMarks(
      {answer->signature, answer->item, may_be_continued_ ? answer->id : 0},
      answer->signature != 0 && dialect_->signs_tools && BindsThinking(model_));
}

void ModelCall::DescribeCache() {
  record_.cache = cache_->OnEnd(record_.usage);
  if (cache_->refused_with() == 0) return;
  record_.fallback |= Succeeded(status_) && record_.resends.empty();
  record_.resends.insert(record_.resends.begin(),
                         {cache_->refused_with(), Resent::kWithoutMarkers});
}

void ModelCall::OnEnd(Ending ending) {
  if (kind_ == PathKind::kTokenCount || kind_ == PathKind::kOther ||
      kind_ == PathKind::kMaybeInference) {
    return;
  }
  Guarded([&] {
    recorder_.Finish();
    NoteAnswer();
    const std::string running_id = recorder_.answer() ? recorder_.answer()->running_id : "";
    record_.end = shared_.clock();
    record_.dialect = dialect_;
    record_.requested_model = model_;
    if (conversation_ && conversation_->conversation() != 0) {
      record_.conversation = fmt::format("{:016x}", conversation_->conversation());
    }
    if (attempts_) attempts_->Describe(record_);
    recorder_.Describe(status_, ending, record_);
    if (cache_) DescribeCache();
    record_.subscription = billing_.MayBeFlatFee();
    record_.billing_unknown = billing_.billing() == pricing::Billing::kUnknown;
    if (!running_id.empty() && !record_.usage && record_.outcome != Outcome::kFailed) {
      return shared_.background.Hold(running_id, std::move(record_));
    }
    shared_.sink.Book(std::move(record_));
  });
}

}  // namespace secateur::agent
