#include "agent/accounting/timeline.h"

#include <algorithm>
#include <span>

#include "agent/accounting/names.h"
#include "common/ledger/times.h"
#include "common/pricing/explain.h"
#include "common/protos/schema.h"

namespace secateur::agent {
namespace {

constexpr size_t kMostNames = 20;

void SetTiers(const pricing::Tokens& tokens, v1::TierTokens& tiers) {
  tiers.set_input(tokens.input);
  tiers.set_cache_read(tokens.cache_read);
  tiers.set_cache_write(tokens.short_write);
  tiers.set_long_cache_write(tokens.long_write);
}

std::string Provenance(const Valuation& value, Outcome outcome) {
  if (!value.metered) return outcome == Outcome::kFailed ? "" : "unmetered";
  return value.cost ? std::string(pricing::ProvenanceName(value.cost->provenance)) : "unpriced";
}

const char* NoteOf(Resent body) {
  if (body == Resent::kOriginal)
    return "fallback: the provider rejected the pruned request, so the original was sent";
  if (body == Resent::kWithoutMarkers)
    return "fallback: sent again without the agent's cache markers";
  return "its earlier reasoning needs other tools, so it was sent with those of an earlier list";
}

std::vector<std::string> NamesOf(const Entry& entry, const std::vector<size_t>& tools) {
  std::vector<std::string> names;
  for (const size_t tool : std::span(tools).first(std::min(tools.size(), kMostNames))) {
    names.push_back(rpc::AsText(entry.sizes->manifest->tools[tool].id.full(), Names::kMaxBytes));
  }
  return names;
}

}  // namespace

void Timeline::Note(const Entry& entry, const std::string& session, const v1::Counts& posted) {
  if (last_id_ < kRequests) ring_.emplace_back();
  // Assigning field by field reuses the slot's strings.
  Request& request = ring_[last_id_++ % kRequests];
  const RequestRecord& record = entry.record;
  request.start = record.start;
  request.end = record.end;
  request.session = session;
  request.client = entry.client;
  request.endpoint = record.host;
  request.model = entry.model;
  request.fail_open = record.fail_open;
  request.resends = record.resends;
  request.subscription = record.subscription;
  request.billing_unknown = record.billing_unknown;
  request.pruned = entry.Pruned();
  request.projected = entry.Projected();
  request.binding_rejected = record.binding_rejected;
  request.pin_state = record.pin_state;
  request.outcome = record.outcome;
  request.status = record.status;
  request.tools_removed = request.pruned ? std::ssize(entry.sizes->applied.removed) : 0;
  request.bytes_removed = request.pruned ? record.received_bytes - record.sent_bytes : 0;
  request.tools_deferred = request.pruned ? std::ssize(entry.sizes->applied.deferred) : 0;
  request.tools_loaded = NamesOf(entry, entry.use.loads);
  request.unloaded_calls = NamesOf(entry, entry.use.unloaded_calls);
  request.not_deferred = entry.use.opens ? record.not_deferred : NotDeferred::kNone;
  request.markers_added = record.cache.markers_added;
  request.lengthened = record.cache.lengthened;
  request.is_ping = false;
  const Valuation& value = entry.value;
  request.provenance = Provenance(value, record.outcome);
  request.billed_tokens = value.billed.Prompt() + value.billed.output;
  request.saved_tokens = value.saved_tokens;
  request.projected_tokens = value.projected_tokens;
  request.cause = value.cache.cause;
  request.posted = posted;
}

void Timeline::NotePing(const Entry& entry, const std::string& session, const v1::Counts& posted) {
  Note(entry, session, posted);
  ring_[(last_id_ - 1) % kRequests].is_ping = true;
}

void Timeline::AddRows(int64_t id, const Request& request, v1::Events& events) {
  const auto add = [&](const char* phase, const char* action, const char* plugin,
                       absl::Time time) -> v1::Event& {
    v1::Event& event = *events.add_events();
    event.set_request_id(id);
    event.set_phase(phase);
    event.set_action(action);
    event.set_plugin(plugin);
    event.set_time(ledger::FormatInstant(time));
    event.set_session(request.session);
    event.set_client(request.client);
    event.set_endpoint(request.endpoint);
    event.set_model(request.model);
    event.set_subscription(request.subscription);
    event.set_billing_unknown(request.billing_unknown);
    event.set_provenance(request.provenance);
    return event;
  };
  const v1::Counts& posted = request.posted;
  if (request.is_ping) {
    v1::Event& ping = add("ping", "send", "keep-warm", request.start);
    ping.set_status(request.status);
    ping.set_billed_tokens(request.billed_tokens);
    ping.set_cost_micros(posted.cost_micros());
    return;
  }

  const bool modified = request.pruned || request.markers_added > 0 || request.lengthened;
  const char* action = modified ? "modify" : request.projected ? "observe" : "pass";
  v1::Event& sent = add("req", action, "tool-prune", request.start);
  if (request.lengthened) sent.set_note("one-hour cache");
  if (request.not_deferred != NotDeferred::kNone) {
    sent.set_note(std::string("not deferred: ").append(NameOf(request.not_deferred)));
  }
  if (request.pin_state == PinState::kMoved && request.tools_loaded.empty())
    sent.set_note("moved to the current lists");
  if (request.pin_state == PinState::kAdopted && request.pruned) sent.set_note("adopted");
  if (request.fail_open != FailOpen::kNone) {
    sent.set_note(std::string("fail-open: ").append(NameOf(request.fail_open)));
  }
  sent.set_tools_removed(request.tools_removed);
  sent.set_bytes_removed(request.bytes_removed);
  SetTiers(request.saved_tokens, *sent.mutable_tokens_saved());
  SetTiers(request.projected_tokens, *sent.mutable_tokens_projected());
  sent.set_avoided_micros(posted.avoided_micros());
  sent.set_tools_deferred(request.tools_deferred);
  sent.mutable_tools_loaded()->Assign(request.tools_loaded.begin(), request.tools_loaded.end());
  sent.set_breakpoints_added(request.markers_added);
  sent.set_overhead_micros(posted.overhead_micros());
  sent.set_projected_overhead_micros(posted.projected_overhead_micros());
  sent.set_equivalent_overhead_micros(posted.equivalent_overhead_micros());
  sent.set_rewarm_micros(posted.rewarm_micros());
  sent.set_projected_micros(posted.projected_micros());
  sent.set_equivalent_avoided_micros(posted.equivalent_avoided_micros());
  sent.set_equivalent_rewarm_micros(posted.equivalent_rewarm_micros());
  sent.set_equivalent_projected_micros(posted.equivalent_projected_micros());

  for (const Resend& resend : request.resends) {
    const bool original = resend.body == Resent::kOriginal;
    v1::Event& retry = add("retry", original ? "pass" : "modify", "tool-prune", request.start);
    retry.set_status(resend.status);
    retry.set_note(NoteOf(resend.body));
  }

  v1::Event& answer = add("resp", "observe", "inference-parser", request.end);
  if (request.outcome == Outcome::kFailed) {
    answer.set_note(request.status == 0 ? "no answer from the upstream" : "failed");
  }
  if (request.outcome == Outcome::kAbandoned) answer.set_note("incomplete");
  if (request.binding_rejected) answer.set_note("rejected as bound to a different conversation");
  answer.set_status(request.status);
  answer.set_billed_tokens(request.billed_tokens);
  answer.set_cost_micros(posted.cost_micros());
  answer.set_equivalent_cost_micros(posted.equivalent_cost_micros());
  answer.mutable_unloaded_calls()->Assign(request.unloaded_calls.begin(),
                                          request.unloaded_calls.end());
  if (request.cause == ledger::Cause::kNewContent) return;
  answer.set_cache_miss(std::string(NameOf(request.cause)));
  answer.set_missed_tokens(posted.missed_tokens());
  answer.set_waste_micros(posted.waste_micros());
  answer.set_equivalent_waste_micros(posted.equivalent_waste_micros());
}

v1::Events Timeline::Read(int64_t after, int64_t limit) const {
  v1::Events events;
  events.set_last_request_id(last_id_);
  const int64_t skipped =
      std::clamp(after, last_id_ - std::min({limit, kRequests, last_id_}), last_id_);
  for (int64_t id = skipped + 1; id <= last_id_; ++id) {
    AddRows(id, ring_[(id - 1) % kRequests], events);
  }
  return events;
}

}  // namespace secateur::agent
