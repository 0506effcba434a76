#include "agent/accounting/evidence.h"

#include <algorithm>

#include "agent/accounting/rounding.h"
#include "common/ledger/plan.h"

namespace secateur::agent {
namespace {

constexpr int kMaxManifestsADay = 16;

void AddConversations(int64_t count, bool removed, v1::ToolRow& row) {
  row.set_conversations(row.conversations() + count);
  if (removed) row.set_removed_conversations(row.removed_conversations() + count);
}

}  // namespace

v1::ToolRow& ToolEvidence::Row(int64_t day, const std::string& client,
                               const ManifestSize::Tool& tool) {
  const std::string& name = tool_names_.Admit(tool.id.full());
  auto known = rows_.find(std::tie(day, client, name));
  if (known == rows_.end()) {
    known = rows_.try_emplace({day, client, name}).first;
    known->second.set_day(day);
    known->second.set_client(client);
    known->second.set_tool(name);
    known->second.set_tool_namespace(std::string(tool.id.space()));
  }
  v1::ToolRow& row = known->second;
  row.set_bytes(std::max(row.bytes(), tool.bytes));
  row.set_tokens(std::max(row.tokens(), tool.tokens));
  return row;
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
    AddConversations(1, entry.sizes->applied.Removes(i),
                     Row(memory.evidence_day(), entry.client, tools[i]));
  }
}

void ToolEvidence::Note(const Entry& entry, v1::ConversationMemory& memory) {
  if (!entry.sizes) return;
  const int64_t day = ledger::RowStart(entry.time, ledger::Grain::kDay);
  const ManifestSize& manifest = *entry.sizes->manifest;
  for (const std::string& name : entry.record.calls) {
    // Any other name is the model's invention, and so a part of its answer.
    const auto tool = manifest.by_name.find(name);
    if (tool == manifest.by_name.end()) continue;
    tool_names_.AdmitCalled(manifest.tools[tool->second].id.full());
    v1::ToolRow& row = Row(day, entry.client, manifest.tools[tool->second]);
    row.set_calls(row.calls() + 1);
    row.set_removed_calls(row.removed_calls() + entry.sizes->applied.Removes(tool->second));
  }

  if (offers_.full()) SpreadOffers();
  Offer& offer = offers_.Of({day, entry.client, entry.sizes}, *entry.sizes);
  (entry.record.subscription ? offer.equivalent_cost : offer.cost) += entry.value.carried;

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
  } else {
    NoteAddedTools(entry, memory);
  }
  memory.add_evidence_manifests(hash);
}

void ToolEvidence::SpreadOffers() {
  for (const auto& [key, offer] : offers_.Take()) {
    const auto& [day, client, sizes] = key;
    const int64_t sent = std::max<int64_t>(sizes->sent_tokens, 1);
    for (size_t i = 0; i < sizes->sent.size(); ++i) {
      if (offer.conversations == 0 && sizes->sent[i] == 0) continue;
      v1::ToolRow& row = Row(day, client, sizes->manifest->tools[i]);
      AddConversations(offer.conversations, sizes->applied.Removes(i), row);
      row.set_cost_micros(row.cost_micros() +
                          TakeMicros(offer.cost * sizes->sent[i] / sent, remainder_));
      row.set_equivalent_cost_micros(
          row.equivalent_cost_micros() +
          TakeMicros(offer.equivalent_cost * sizes->sent[i] / sent, equivalent_remainder_));
    }
  }
}

void ToolEvidence::MoveTo(v1::Report& report, bool with_offers) {
  if (with_offers) SpreadOffers();
  for (auto& [key, row] : rows_) *report.add_tools() = std::move(row);
  rows_.clear();
}

}  // namespace secateur::agent
