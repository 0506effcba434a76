#include "agent/accounting/totals.h"

#include "common/ledger/counts.h"

namespace secateur::agent {
namespace {

void NoteEdit(const Entry& entry, const CutSize& cut, const pricing::Tokens& tokens,
              EditTotals& totals) {
  ++totals.requests;
  totals.tools += std::ssize(cut.removed);
  totals.deferred_tools += std::ssize(cut.deferred);
  if (tokens.Prompt() == 0) return;
  ++totals.estimated;
  totals.uncalibrated += !entry.value.calibrated;
  totals.priced += entry.value.cost && !entry.record.subscription;
  for (const pricing::Tier& tier : pricing::kTiers) {
    totals.tokens.*tier.tokens += tokens.*tier.tokens;
    totals.requests_by_tier.*tier.tokens += tokens.*tier.tokens > 0;
  }
}

}  // namespace

void Tally::NoteMoney(const v1::Counts& posted) { ledger::Add(posted, totals_.counts); }

void Tally::NoteCache(const Entry& entry, const v1::Counts& posted) {
  const CacheNotes& notes = entry.record.cache;
  totals_.marked_requests += notes.markers_added > 0;
  totals_.lengthened_requests += notes.lengthened;
  totals_.unconsented_requests += notes.lacks_consent;
  if (posted.missed_requests() == 0) return;
  const std::string cause(NameOf(entry.value.cache.cause));
  totals_.missed_tokens[cause] += posted.missed_tokens();
  if (posted.waste_micros() > 0) totals_.waste_micros[cause] += posted.waste_micros();
}

void Tally::Note(const Entry& entry, const v1::Counts& posted) {
  const RequestRecord& record = entry.record;
  NoteMoney(posted);
  NoteCache(entry, posted);
  if (entry.use.opens && record.not_deferred != NotDeferred::kNone) {
    ++totals_.not_deferred[std::string(NameOf(record.not_deferred))];
  }
  const auto name_of = [&](size_t tool) -> const std::string& {
    return tool_names_.AdmitCalled(entry.sizes->manifest->tools[tool].id.full());
  };
  for (const size_t tool : entry.use.loads) ++totals_.loads[name_of(tool)];
  for (const size_t tool : entry.use.unloaded_calls) ++totals_.unloaded_calls[name_of(tool)];
  if (posted.unpriced_requests() > 0) ++totals_.unpriced_by_model[model_names_.Admit(entry.model)];
  if (record.fail_open != FailOpen::kNone)
    ++totals_.fail_open[std::string(NameOf(record.fail_open))];
  for (const Resend& resend : record.resends) ++totals_.resends[std::string(NameOf(resend.body))];
  totals_.saving_requests += entry.value.cost && !record.subscription &&
                             (entry.value.saved_tokens.Prompt() > 0 || posted.avoided_micros() > 0);
  totals_.fallbacks += record.fallback;
  totals_.binding_rejections += record.binding_rejected;
  totals_.abandoned += record.outcome == Outcome::kAbandoned;

  if (entry.Pruned()) {
    NoteEdit(entry, entry.sizes->applied, entry.value.saved_tokens, totals_.applied);
    totals_.applied.bytes += record.received_bytes - record.sent_bytes;
  }
  if (entry.Projected()) {
    NoteEdit(entry, entry.sizes->projected, entry.value.projected_tokens, totals_.projected);
    totals_.projected.bytes += entry.sizes->projected.bytes;
  }
  if (!entry.Pruned() && !entry.Projected()) return;
  ++unspread_.Of(entry.sizes, *entry.sizes);
  if (unspread_.full()) SpreadRemovals();
}

void Tally::SpreadRemovals() {
  for (const auto& [sizes, requests] : unspread_.Take()) {
    for (const size_t tool : sizes->applied.removed) {
      totals_.applied.by_tool[tool_names_.Admit(sizes->manifest->tools[tool].id.full())] +=
          requests;
    }
    for (const size_t tool : sizes->projected.removed) {
      totals_.projected.by_tool[tool_names_.Admit(sizes->manifest->tools[tool].id.full())] +=
          requests;
    }
  }
}

Totals Tally::Read() {
  SpreadRemovals();
  return totals_;
}

}  // namespace secateur::agent
