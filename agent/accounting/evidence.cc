#include "agent/accounting/evidence.h"

#include <algorithm>

#include "common/ledger/plan.h"
#include "common/pricing/rounding.h"

namespace secateur::agent {
namespace {

constexpr int kMaxManifestsADay = 16;

void AddConversations(int64_t count, int64_t with_loader, const CutSize& cut, size_t tool,
                      v1::ToolRow& row) {
  row.set_conversations(row.conversations() + count);
  row.set_loader_conversations(row.loader_conversations() + with_loader);
  if (cut.Removes(tool)) row.set_removed_conversations(row.removed_conversations() + count);
  if (cut.Defers(tool) || std::ranges::binary_search(cut.loaded, tool)) {
    row.set_deferred_conversations(row.deferred_conversations() + count);
  }
}

}  // namespace

v1::ToolRow& ToolEvidence::Row(int64_t day, const std::string& client,
                               const ManifestSize::Tool& tool) {
  const std::string& name = tool_names_.Admit(tool.id.full());
  // A name that was cut, or had no room, has lost its namespace too.
  const std::string space(name == tool.id.full() ? tool.id.space() : "");
  auto known = rows_.find(std::tie(day, client, name, space));
  if (known == rows_.end()) {
    known = rows_.try_emplace({day, client, name, space}).first;
    known->second.set_day(day);
    known->second.set_client(client);
    known->second.set_tool(name);
    known->second.set_tool_namespace(space);
  }
  v1::ToolRow& row = known->second;
  row.set_bytes(std::max(row.bytes(), tool.bytes));
  row.set_tokens(std::max(row.tokens(), tool.tokens));
  row.set_catalogue_tokens(std::max(row.catalogue_tokens(), tool.catalogue_tokens));
  row.set_schema_tokens(std::max(row.schema_tokens(), tool.schema_tokens));
  return row;
}

void ToolEvidence::NoteCalls(const Entry& entry, int64_t day) {
  const ToolUse& use = entry.use;
  const CutSize& cut = entry.sizes->applied;
  const auto row_of = [&](size_t index) -> v1::ToolRow& {
    const ManifestSize::Tool& tool = entry.sizes->manifest->tools[index];
    tool_names_.AdmitCalled(tool.id.full());
    return Row(day, entry.client, tool);
  };
  for (const size_t tool : use.calls) {
    v1::ToolRow& row = row_of(tool);
    row.set_calls(row.calls() + 1);
    row.set_removed_calls(row.removed_calls() + cut.Removes(tool));
    row.set_unloaded_calls(row.unloaded_calls() + cut.Defers(tool));
  }
  for (const size_t tool : use.first_calls) {
    v1::ToolRow& row = row_of(tool);
    row.set_calling_conversations(row.calling_conversations() + 1);
    if (cut.Defers(tool) || std::ranges::binary_search(cut.loaded, tool)) continue;
    row.set_projected_load_micros(
        row.projected_load_micros() +
        pricing::TakeMicros(entry.value.cost_of_a_load, estimate_remainder_));
  }
  for (const size_t tool : use.loads) {
    v1::ToolRow& row = row_of(tool);
    row.set_loads(row.loads() + 1);
    row.set_load_micros(
        row.load_micros() +
        pricing::TakeMicros(entry.value.load_cost / std::ssize(use.loads), estimate_remainder_));
  }
}

// A conversation whose tools have changed counts again only for the new ones.
void ToolEvidence::NoteAddedTools(const Entry& entry, const v1::ConversationMemory& memory) {
  const std::vector<ManifestSize::Tool>& tools = entry.sizes->manifest->tools;
  for (size_t i = 0; i < tools.size(); ++i) {
    const bool counted = std::ranges::any_of(memory.evidence_manifests(), [&](uint64_t hash) {
      const ManifestSize* earlier = sizer_.Find(hash);
      return earlier == nullptr || earlier->by_name.contains(tools[i].id.full());
    });
    if (counted) continue;
    AddConversations(1, entry.record.loading != Loading::kNone, entry.sizes->applied, i,
                     Row(memory.evidence_day(), entry.client, tools[i]));
  }
}

void ToolEvidence::Note(const Entry& entry, v1::ConversationMemory& memory) {
  if (!entry.sizes) return;
  const int64_t day = ledger::RowStart(entry.time, ledger::Grain::kDay);
  NoteCalls(entry, day);

  if (offers_.full()) SpreadOffers();
  Offer& offer = offers_.Of({day, entry.client, entry.sizes}, *entry.sizes);
  (entry.record.subscription ? offer.equivalent_cost : offer.cost) += entry.value.carried;
  offer.avoided += entry.value.not_carried;
  offer.shared_tools += entry.value.shared_tools;
  offer.shared_prompt += entry.value.shared_prompt;
  if (entry.value.shared_tools > 0 && entry.record.asks_global_cache) offer.shared_globally = true;

  // A request that failed gave the model no chance to call anything.
  if (entry.record.outcome == Outcome::kFailed) return;
  if (memory.evidence_day() < day) {
    memory.set_evidence_day(day);
    memory.clear_evidence_manifests();
  }
  const uint64_t hash = entry.record.manifest->hash;
  if (memory.evidence_manifests_size() == kMaxManifestsADay ||
      std::ranges::count(memory.evidence_manifests(), hash) > 0) {
    return;
  }
  if (memory.evidence_manifests().empty()) {
    ++offer.conversations;
    offer.loader_conversations += entry.record.loading != Loading::kNone;
  } else {
    NoteAddedTools(entry, memory);
  }
  memory.add_evidence_manifests(hash);
}

void ToolEvidence::SpreadOffers() {
  for (const auto& [key, offer] : offers_.Take()) {
    const auto& [day, client, sizes] = key;
    const CutSize& cut = sizes->applied;
    const int64_t sent = std::max<int64_t>(sizes->sent_tokens, 1);
    for (size_t i = 0; i < sizes->sent.size(); ++i) {
      const ManifestSize::Tool& tool = sizes->manifest->tools[i];
      const bool left_out = cut.Removes(i) || cut.Defers(i);
      if (offer.conversations == 0 && sizes->sent[i] == 0 && !left_out) continue;
      v1::ToolRow& row = Row(day, client, tool);
      AddConversations(offer.conversations, offer.loader_conversations, cut, i, row);
      if (left_out && cut.tokens > 0) {
        row.set_avoided_micros(
            row.avoided_micros() +
            pricing::TakeMicros(offer.avoided * tool.tokens / cut.tokens, estimate_remainder_));
      }
      row.set_cost_micros(row.cost_micros() +
                          pricing::TakeMicros(offer.cost * sizes->sent[i] / sent, remainder_));
      row.set_equivalent_cost_micros(
          row.equivalent_cost_micros() +
          pricing::TakeMicros(offer.equivalent_cost * sizes->sent[i] / sent,
                              equivalent_remainder_));
      if (offer.shared_tools == 0) continue;
      const auto share_of = [&](pricing::Picos whole) {
        return pricing::TakeMicros(whole * sizes->sent[i] / sent, estimate_remainder_);
      };
      row.set_shared_tool_micros(row.shared_tool_micros() + share_of(offer.shared_tools));
      row.set_shared_prompt_micros(row.shared_prompt_micros() + share_of(offer.shared_prompt));
      if (offer.shared_globally) row.set_shared_globally(1);
    }
  }
}

void ToolEvidence::MoveTo(v1::Report& report, bool with_offers) {
  if (with_offers) SpreadOffers();
  for (auto& [key, row] : rows_) *report.add_tools() = std::move(row);
  rows_.clear();
}

}  // namespace secateur::agent
