#include "agent/accounting/timeline.h"

#include <algorithm>

#include "common/ledger/times.h"
#include "common/pricing/explain.h"

namespace secateur::agent {
namespace {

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
  request.pruned = entry.Pruned();
  request.projected = entry.Projected();
  request.binding_rejected = record.binding_rejected;
  request.pin_state = record.pin_state;
  request.outcome = record.outcome;
  request.status = record.status;
  request.tools_removed = request.pruned ? std::ssize(entry.sizes->applied.removed) : 0;
  request.bytes_removed = request.pruned ? record.received_bytes - record.sent_bytes : 0;
  request.value = entry.value;
  request.posted = posted;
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
    event.set_provenance(Provenance(request.value, request.outcome));
    return event;
  };
  const v1::Counts& posted = request.posted;

  const char* action = request.pruned ? "modify" : request.projected ? "observe" : "pass";
  v1::Event& sent = add("req", action, "tool-prune", request.start);
  if (request.pin_state == PinState::kMoved) sent.set_note("moved to the current lists");
  if (request.pin_state == PinState::kAdopted && request.pruned) sent.set_note("adopted");
  if (request.fail_open != FailOpen::kNone) {
    sent.set_note(std::string("fail-open: ").append(NameOf(request.fail_open)));
  }
  sent.set_tools_removed(request.tools_removed);
  sent.set_bytes_removed(request.bytes_removed);
  SetTiers(request.value.saved_tokens, *sent.mutable_tokens_saved());
  SetTiers(request.value.projected_tokens, *sent.mutable_tokens_projected());
  sent.set_avoided_micros(posted.avoided_micros());
  sent.set_rewarm_micros(posted.rewarm_micros());
  sent.set_projected_micros(posted.projected_micros());
  sent.set_equivalent_avoided_micros(posted.equivalent_avoided_micros());
  sent.set_equivalent_rewarm_micros(posted.equivalent_rewarm_micros());
  sent.set_equivalent_projected_micros(posted.equivalent_projected_micros());

  for (const Resend& resend : request.resends) {
    const bool original = resend.body == Resent::kOriginal;
    v1::Event& retry = add("retry", original ? "pass" : "modify", "tool-prune", request.start);
    retry.set_status(resend.status);
    retry.set_note(original ? "fallback: the edit was rejected, so the original was sent"
                            : "thinking was bound to other tools, so an earlier edit was sent");
  }

  v1::Event& answer = add("resp", "observe", "inference-parser", request.end);
  if (request.outcome == Outcome::kFailed) {
    answer.set_note(request.status == 0 ? "no answer from the upstream" : "failed");
  }
  if (request.outcome == Outcome::kAbandoned) answer.set_note("incomplete");
  if (request.binding_rejected) answer.set_note("rejected as bound to a different conversation");
  answer.set_status(request.status);
  answer.set_billed_tokens(request.value.billed.Prompt() + request.value.billed.output);
  answer.set_cost_micros(posted.cost_micros());
  answer.set_equivalent_cost_micros(posted.equivalent_cost_micros());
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
