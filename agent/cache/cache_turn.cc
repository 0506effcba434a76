#include "agent/cache/cache_turn.h"

#include <memory>
#include <utility>

#include "agent/cache/outline.h"
#include "agent/cache/ping.h"
#include "common/base/hash.h"
#include "common/http/message/status.h"

namespace secateur::agent {
namespace {

// Each account has a cache of its own at the provider. An AWS signature differs every time.
uint64_t HashAccount(std::span<const Header> headers) {
  const std::string_view authorization = FindHeader(headers, "authorization");
  return Mix(
      Hash(FindHeader(headers, "x-api-key")),
      Hash(authorization.substr(0, authorization.starts_with("AWS4-") ? authorization.find('/')
                                                                      : std::string_view::npos)));
}

// These betas give tokens that are honoured only with the body that the first request had, and
// where our markers go may have changed by then.
bool MayBeRepeatedExactly(std::span<const Header> headers) {
  const std::string_view betas = FindHeader(headers, "anthropic-beta");
  return betas.find("fallback-credit") != std::string_view::npos ||
         betas.find("resum") != std::string_view::npos;
}

json::Value RootOf(const Request& request) { return request.containers[Request::kRoot].value; }

}  // namespace

void CacheTurn::PlaceBreakpoints(const Facts& facts, Overlay& body) {
  const CacheLever& lever = notes_.levers.breakpoints;
  const std::vector<Prefix> prefixes =
      PrefixesOf(facts.syntax, facts.request, body, Mix(notes_.caller, facts.tools));
  BreakpointPlan plan = state_.breakpoints.Plan({.caller = notes_.caller,
                                                 .model = {head_.host, facts.model, facts.model},
                                                 .time = start_,
                                                 .prefixes = prefixes,
                                                 .wants_markers = lever.on()});
  notes_.shares = plan.shares;
  if (!lever.on()) return;
  if (lever.enforced()) {
    for (const size_t index : plan.marked) AddMarker(facts.syntax, prefixes[index], body);
    notes_.markers_added = static_cast<int>(plan.marked.size());
  }
  plan_ = std::move(plan);
}

void CacheTurn::PrepareToKeepWarm(const Facts& facts, Overlay& body) {
  const CacheLever& lever = notes_.levers.keep_warm;
  const json::Value root = RootOf(facts.request);
  const json::Value marker = facts.request.breakpoint;
  notes_.from_subagent = !FindHeader(head_.headers, "x-claude-code-agent-id").empty();
  notes_.can_lengthen = marker && !marker["ttl"] && !state_.callers.Refuses(notes_.caller, start_);
  notes_.lengthened = lever.enforced() && notes_.can_lengthen &&
                      state_.callers.GivesLongLifetime(notes_.caller, notes_.thread,
                                                       notes_.outline.opening, start_) &&
                      Lengthen(root, facts.request, body);
  if (notes_.lengthened || !(marker || notes_.markers_added > 0)) return;

  Overlay ping = body;
  notes_.can_ping = MakePing(root, ping);
  if (notes_.can_ping && notes_.held != 0) ping_ = ping.Gather();
}

Outgoing CacheTurn::OnRequest(const Facts& facts, Outgoing edited) {
  notes_.outline = OutlineOf(facts.request);
  notes_.thread = Mix(facts.conversation, notes_.outline.first_message);
  notes_.caller = Mix(Mix(Mix(Hash(head_.host), head_.port), HashAccount(head_.headers)),
                      Mix(Hash(facts.client), Hash(facts.model)));
  if (facts.syntax == MarkerSyntax::kNone || notes_.outline.partial) return edited;

  if (facts.may_edit && !MayBeRepeatedExactly(head_.headers)) notes_.levers = facts.levers;
  CacheLever& keep_warm = notes_.levers.keep_warm;
  if (!facts.pays_by_token || facts.syntax != MarkerSyntax::kCacheControl) keep_warm = {};
  if (keep_warm.enforced()) {
    notes_.held = state_.held.Begin(notes_.thread, keep_warm.list);
    notes_.lacks_consent = notes_.held == 0;
    if (notes_.lacks_consent) keep_warm = {};
  }
  const bool unmarked =
      !facts.request.breakpoint &&
      !(notes_.levers.breakpoints.on() && MentionsMarker(facts.syntax, RootOf(facts.request)));
  if (!unmarked && !keep_warm.on()) return edited;

  Overlay body(facts.text, edited);
  if (unmarked) {
    if (state_.callers.Refuses(notes_.caller, start_)) notes_.levers.breakpoints = {};
    PlaceBreakpoints(facts, body);
  }
  if (keep_warm.on()) PrepareToKeepWarm(facts, body);
  if (notes_.markers_added == 0 && !notes_.lengthened) return edited;
  marked_ = body.Gather();
  return marked_;
}

bool CacheTurn::OnRejection(int status) {
  markers_suspected_ = marked();
  if (marked()) refused_with_ = status;
  marked_.clear();
  ping_.clear();
  if (plan_) plan_->hashes.clear();
  notes_.markers_added = 0;
  notes_.lengthened = false;
  notes_.can_ping = false;
  notes_.shares = {.repeated = notes_.shares.repeated};
  return markers_suspected_;
}

void CacheTurn::OnResponseHead(const ResponseHead& head) {
  if (notes_.levers.keep_warm.on()) notes_.near_rate_limit = IsNearRateLimit(head);
  if (!http::Succeeded(head.status)) return;
  if (markers_suspected_) state_.callers.NoteRefusal(notes_.caller, start_);
  if (plan_) state_.breakpoints.NoteCached(plan_->hashes, start_);
  if (ping_.empty()) return;
  state_.held.Hold(notes_.held,
                   std::make_shared<const HeldRequest>(
                       head_, UnstreamedPath(head_.path), ping_,
                       notes_.markers_added > 0 ? plan_->hashes : std::vector<uint64_t>()));
}

CacheNotes CacheTurn::OnEnd(const std::optional<pricing::Usage>& usage) {
  const bool metered = usage && !usage->passes.empty();
  if (plan_) {
    state_.breakpoints.Settle(*plan_,
                              metered ? std::optional(usage->passes.front().tokens) : std::nullopt,
                              notes_.levers.breakpoints.enforced());
  }
  if (notes_.held != 0 && !(metered && state_.held.Find(notes_.held))) {
    state_.held.Drop(std::exchange(notes_.held, 0));
  }
  return std::move(notes_);
}

}  // namespace secateur::agent
