#include "agent/accounting/revisions.h"

#include <algorithm>

#include <absl/container/flat_hash_set.h>
#include <absl/functional/function_ref.h>

#include "common/base/hash.h"
#include "common/ledger/plan.h"
#include "common/pricing/rounding.h"

namespace secateur::agent {
namespace {

// Well above the lists that one host has at a time.
constexpr int kMaxRemembered = 2048;
constexpr size_t kMaxSets = 64;

uint64_t HashOf(const ListRevision& list) {
  return Mix(Mix(Hash(list.list), list.revision), list.observed);
}

int64_t MinuteOf(const Entry& entry) {
  return ledger::RowStart(entry.time, ledger::Grain::kMinute);
}

bool WasRejected(const RequestRecord& record) {
  return record.status == 400 || record.status == 422;
}

// First comes the nameless one, whose row is of all conversations.
void ForEachRevision(const std::vector<ListRevision>& lists,
                     absl::FunctionRef<void(const ListRevision&)> visit) {
  visit(ListRevision());
  for (const ListRevision& list : lists) visit(list);
}

void Add(const v1::ToolCalls& more, google::protobuf::RepeatedPtrField<v1::ToolCalls>& counts) {
  const auto known = std::ranges::find_if(counts, [&](const v1::ToolCalls& other) {
    return other.tool() == more.tool() && other.client() == more.client() &&
           other.tool_namespace() == more.tool_namespace();
  });
  if (known == counts.end()) {
    *counts.Add() = more;
  } else {
    known->set_calls(known->calls() + more.calls());
  }
}

}  // namespace

v1::RevisionRow& RevisionEvidence::Row(int64_t minute, const ListRevision& list) {
  v1::RevisionRow& row = rows_[{minute, HashOf(list)}];
  row.set_minute(minute);
  row.set_list(list.list);
  row.set_revision(list.revision);
  row.set_observed(list.observed);
  return row;
}

const RevisionEvidence::Set& RevisionEvidence::SetOf(const Lists& lists) {
  const auto [known, added] = sets_.try_emplace(lists);
  Set& set = known->second;
  if (!added) return set;
  set.revisions.reserve(lists->size() + 1);
  ForEachRevision(*lists, [&](const ListRevision& list) {
    set.revisions.push_back(HashOf(list));
    set.hash = Mix(set.hash, set.revisions.back());
  });
  return set;
}

void RevisionEvidence::CountConversation(const Entry& entry, const Set& set, Shared& shared,
                                         v1::ConversationMemory& memory) {
  if (memory.counted_set() == set.hash) return;
  memory.set_counted_set(set.hash);
  auto& counted = *memory.mutable_counted_revisions();
  if (counted.empty() && memory.marks().empty()) {
    ++shared.conversations;
    counted.Assign(set.revisions.begin(), set.revisions.end());
    return;
  }
  // Its lists have changed, and it counts again only for the new revisions.
  absl::flat_hash_set<uint64_t> earlier(counted.begin(), counted.end());
  for (const v1::RevisionMark& mark : memory.marks()) earlier.insert(mark.revision());
  if (counted.size() >= kMaxRemembered) counted.Clear();
  const absl::flat_hash_set<uint64_t> remembered(counted.begin(), counted.end());
  ForEachRevision(*entry.record.lists, [&](const ListRevision& list) {
    const uint64_t revision = HashOf(list);
    if (!remembered.contains(revision)) counted.Add(revision);
    if (earlier.contains(revision)) return;
    v1::RevisionRow& row = Row(MinuteOf(entry), list);
    row.set_conversations(row.conversations() + 1);
  });
}

void RevisionEvidence::NoteHarm(const Entry& entry, const ListRevision& list,
                                v1::ConversationMemory& memory) {
  auto& marks = *memory.mutable_marks();
  const uint64_t revision = HashOf(list);
  const auto known = std::ranges::find(marks, revision, &v1::RevisionMark::revision);
  const bool first = known == marks.end();
  if (first && marks.size() >= kMaxRemembered) marks.DeleteSubrange(0, 1);
  v1::RevisionMark& mark = first ? *marks.Add() : *known;
  const bool rejected = WasRejected(entry.record) && !mark.rejected();
  const bool fell_back = entry.record.fallback && !mark.fell_back();
  if (!rejected && !fell_back) return;

  const bool harmed = !mark.rejected() && !mark.fell_back();
  v1::RevisionRow& row = Row(MinuteOf(entry), list);
  row.set_rejected_conversations(row.rejected_conversations() + rejected);
  row.set_fallback_conversations(row.fallback_conversations() + fell_back);
  row.set_harmed_conversations(row.harmed_conversations() + harmed);
  mark.set_revision(revision);
  mark.set_rejected(mark.rejected() || rejected);
  mark.set_fell_back(mark.fell_back() || fell_back);
}

void RevisionEvidence::NoteCalls(const Entry& entry, Shared& shared) {
  const auto count = [&](size_t tool, CallCounts& counts) {
    const rules::ToolId& id = entry.sizes->manifest->tools[tool].id;
    const std::string& name = tool_names_.AdmitCalled(id.full());
    v1::ToolCalls call;
    call.set_tool(name);
    call.set_client(entry.client);
    call.set_tool_namespace(std::string(name == id.full() ? id.space() : ""));
    call.set_calls(1);
    Add(call, counts);
  };
  for (const size_t tool : entry.use.first_calls) count(tool, shared.first_calls);
  for (const size_t tool : entry.use.calls) {
    count(tool, shared.calls);
    if (entry.sizes->applied.Removes(tool)) count(tool, shared.removed_calls);
  }
}

void RevisionEvidence::Spread() {
  for (const auto& waiting : std::exchange(shared_, {})) {
    const int64_t minute = waiting.first.first;
    const Shared& shared = waiting.second;
    ForEachRevision(*shared.lists, [&](const ListRevision& list) {
      // The server judges what an observed list would have removed.
      const CallCounts& removed = list.observed ? shared.calls : shared.removed_calls;
      const bool has_removed = !list.list.empty() && !removed.empty();
      if (shared.conversations == 0 && shared.first_calls.empty() && !has_removed) return;
      v1::RevisionRow& row = Row(minute, list);
      row.set_conversations(row.conversations() + shared.conversations);
      for (const v1::ToolCalls& calls : shared.first_calls) {
        Add(calls, *row.mutable_calling_conversations());
      }
      if (!has_removed) return;
      for (const v1::ToolCalls& calls : removed) Add(calls, *row.mutable_removed_tool_calls());
    });
  }
  sets_.clear();
}

void RevisionEvidence::NoteMoney(const Entry& entry, pricing::Picos spent) {
  const auto plus = [&](int64_t micros, pricing::Picos more) {
    return micros + pricing::TakeMicros(more, remainder_);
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
          return other.observed && other.revision == list.revision && other.list == list.list;
        })) {
      continue;
    }
    v1::RevisionRow& row = Row(MinuteOf(entry), list);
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
  v1::RevisionRow& row = Row(MinuteOf(entry), {lever.list, lever.revision});
  row.set_cache_added_micros(plus(row.cache_added_micros(), spent));
}

void RevisionEvidence::Note(const Entry& entry, v1::ConversationMemory& memory) {
  NoteMoney(entry);
  // With no tools, only the cache levers can do a request any harm.
  const CacheLevers& levers = entry.record.cache.levers;
  if (!entry.sizes && !levers.breakpoints.on() && !levers.keep_warm.on()) return;
  if (sets_.size() >= kMaxSets) Spread();
  const Lists& lists = entry.record.lists;
  const Set& set = SetOf(lists);
  Shared& shared = shared_[{MinuteOf(entry), set.hash}];
  if (shared.lists == nullptr) shared.lists = lists;
  CountConversation(entry, set, shared, memory);
  NoteCalls(entry, shared);
  if (WasRejected(entry.record) || entry.record.fallback) {
    ForEachRevision(*lists, [&](const ListRevision& list) { NoteHarm(entry, list, memory); });
  }
  const ToolUse& use = entry.use;
  if (use.deferrer.list.empty() || (!use.opens && use.loads.empty())) return;
  v1::RevisionRow& row = Row(MinuteOf(entry), use.deferrer);
  row.set_deferred_conversations(row.deferred_conversations() + use.opens);
  row.set_loads(row.loads() + !use.loads.empty());
}

void RevisionEvidence::MoveTo(v1::Report& report) {
  Spread();
  for (auto& [key, row] : rows_) *report.add_revisions() = std::move(row);
  rows_.clear();
}

}  // namespace secateur::agent
