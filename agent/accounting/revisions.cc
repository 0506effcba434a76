#include "agent/accounting/revisions.h"

#include <algorithm>

#include "agent/accounting/rounding.h"
#include "common/base/hash.h"
#include "common/ledger/plan.h"

namespace secateur::agent {
namespace {

// Well above the lists that one host has at a time.
constexpr int kMaxMarks = 1024;

uint64_t HashOf(const ListRevision& list) {
  return Mix(Mix(Hash(list.list), list.revision), list.observed);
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

void RevisionEvidence::AddCall(const Entry& entry, size_t tool,
                               google::protobuf::RepeatedPtrField<v1::ToolCalls>& calls) {
  const rules::ToolId& id = entry.sizes->manifest->tools[tool].id;
  const std::string& name = tool_names_.AdmitCalled(id.full());
  const std::string space(name == id.full() ? id.space() : "");
  const auto known = std::ranges::find_if(calls, [&](const v1::ToolCalls& other) {
    return other.tool() == name && other.client() == entry.client &&
           other.tool_namespace() == space;
  });
  v1::ToolCalls& count = known != calls.end() ? *known : *calls.Add();
  count.set_tool(name);
  count.set_client(entry.client);
  count.set_tool_namespace(space);
  count.set_calls(count.calls() + 1);
}

void RevisionEvidence::NoteCalls(const Entry& entry, const ListRevision& list) {
  for (const size_t tool : entry.use.first_calls) {
    AddCall(entry, tool, *Row(entry, list).mutable_calling_conversations());
  }
  if (list.list.empty()) return;
  for (const size_t tool : entry.use.calls) {
    // The server judges what an observed list would have removed.
    if (list.observed || entry.sizes->applied.Removes(tool)) {
      AddCall(entry, tool, *Row(entry, list).mutable_removed_tool_calls());
    }
  }
}

void RevisionEvidence::NoteMoney(const Entry& entry, pricing::Picos spent) {
  const auto plus = [&](int64_t micros, pricing::Picos more) {
    return micros + TakeMicros(more, remainder_);
  };
  for (const Saving& saving : entry.value.savings) {
    const bool defers = saving.lever == ledger::Lever::kDefer;
    if (!defers && saving.lever != ledger::Lever::kBreakpoints &&
        saving.lever != ledger::Lever::kKeepWarm) {
      continue;
    }
    const ListRevision list{saving.list, saving.revision, saving.projected};
    // An enforced list's saving that is only projected must not pass for an observed list's.
    if (saving.projected && defers &&
        std::ranges::none_of(*entry.record.lists, [&](const ListRevision& other) {
          return HashOf(other) == HashOf(list);
        })) {
      continue;
    }
    v1::RevisionRow& row = Row(entry, list);
    const pricing::Picos added = saving.rewarm + saving.load + saving.added;
    if (defers) {
      row.set_defer_avoided_micros(plus(row.defer_avoided_micros(), saving.avoided));
      row.set_load_micros(plus(row.load_micros(), added));
    } else {
      row.set_cache_avoided_micros(plus(row.cache_avoided_micros(), saving.avoided));
      row.set_cache_added_micros(plus(row.cache_added_micros(), added));
    }
  }
  if (spent == 0) return;
  const CacheLever& lever = entry.record.cache.levers.keep_warm;
  v1::RevisionRow& row = Row(entry, {lever.list, lever.revision});
  row.set_cache_added_micros(plus(row.cache_added_micros(), spent));
}

void RevisionEvidence::Note(const Entry& entry, v1::ConversationMemory& memory) {
  NoteMoney(entry);
  // With no tools, only the cache levers can do a request any harm.
  const CacheLevers& levers = entry.record.cache.levers;
  if (!entry.sizes && !levers.breakpoints.on() && !levers.keep_warm.on()) return;
  NoteOutcome(entry, ListRevision(), memory);
  NoteCalls(entry, ListRevision());
  for (const ListRevision& list : *entry.record.lists) {
    NoteOutcome(entry, list, memory);
    NoteCalls(entry, list);
  }
  const ToolUse& use = entry.use;
  if (use.deferrer.list.empty() || (!use.opens && use.loads.empty())) return;
  v1::RevisionRow& row = Row(entry, use.deferrer);
  row.set_deferred_conversations(row.deferred_conversations() + use.opens);
  row.set_loads(row.loads() + !use.loads.empty());
}

void RevisionEvidence::MoveTo(v1::Report& report) {
  for (auto& [key, row] : rows_) *report.add_revisions() = std::move(row);
  rows_.clear();
}

}  // namespace secateur::agent
