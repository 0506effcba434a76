#include "agent/accounting/revisions.h"

#include <algorithm>

#include "common/base/hash.h"
#include "common/ledger/plan.h"

namespace secateur::agent {
namespace {

// Well above the lists that one host has at a time.
constexpr int kMaxMarks = 1024;

uint64_t HashOf(const ListRevision& list) {
  return Mix(Mix(Hash(list.list), list.revision), list.observed);
}

void AddCall(const std::string& tool, v1::RevisionRow& row) {
  auto& calls = *row.mutable_removed_tool_calls();
  const auto known = std::ranges::find(calls, tool, &v1::ToolCalls::tool);
  v1::ToolCalls& count = known != calls.end() ? *known : *calls.Add();
  count.set_tool(tool);
  count.set_calls(count.calls() + 1);
}

}  // namespace

v1::RevisionRow& RevisionEvidence::Row(const Entry& entry, const ListRevision& list) {
  const int64_t minute = ledger::RowStart(entry.time, ledger::Grain::kMinute);
  v1::RevisionRow& row = rows_[{minute, HashOf(list)}];
  row.set_minute(minute);
  row.set_list(list.list);
  row.set_revision(list.revision);
  row.set_observed(list.observed);
  return row;
}

void RevisionEvidence::NoteOutcome(const Entry& entry, const ListRevision& list,
                                   v1::ConversationMemory& memory) {
  auto& marks = *memory.mutable_marks();
  const uint64_t revision = HashOf(list);
  const auto known = std::ranges::find(marks, revision, &v1::RevisionMark::revision);
  const bool first = known == marks.end();
  if (first && marks.size() == kMaxMarks) marks.DeleteSubrange(0, 1);
  v1::RevisionMark& mark = first ? *marks.Add() : *known;
  const bool rejected =
      (entry.record.status == 400 || entry.record.status == 422) && !mark.rejected();
  const bool fell_back = entry.record.fallback && !mark.fell_back();
  if (!first && !rejected && !fell_back) return;

  const bool harmed = (rejected || fell_back) && !mark.rejected() && !mark.fell_back();
  v1::RevisionRow& row = Row(entry, list);
  row.set_conversations(row.conversations() + first);
  row.set_rejected_conversations(row.rejected_conversations() + rejected);
  row.set_fallback_conversations(row.fallback_conversations() + fell_back);
  row.set_harmed_conversations(row.harmed_conversations() + harmed);
  mark.set_revision(revision);
  mark.set_rejected(mark.rejected() || rejected);
  mark.set_fell_back(mark.fell_back() || fell_back);
}

void RevisionEvidence::Note(const Entry& entry, v1::ConversationMemory& memory) {
  if (!entry.sizes) return;
  NoteOutcome(entry, ListRevision(), memory);
  for (const ListRevision& list : *entry.record.lists) NoteOutcome(entry, list, memory);

  const ToolSizes& sizes = *entry.sizes;
  for (const std::string& name : entry.record.calls) {
    const auto tool = sizes.manifest->by_name.find(name);
    if (tool == sizes.manifest->by_name.end() ||
        !(sizes.applied.Removes(tool->second) || sizes.projected.Removes(tool->second))) {
      continue;
    }
    for (const ListRevision& list : *entry.record.lists) {
      AddCall(tool_names_.AdmitCalled(name), Row(entry, list));
    }
  }
}

void RevisionEvidence::MoveTo(v1::Report& report) {
  for (auto& [key, row] : rows_) *report.add_revisions() = std::move(row);
  rows_.clear();
}

}  // namespace secateur::agent
