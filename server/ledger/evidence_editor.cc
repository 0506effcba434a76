#include "server/ledger/evidence_editor.h"

#include <algorithm>
#include <tuple>

#include <absl/container/flat_hash_map.h>

#include "common/base/status.h"
#include "common/ledger/counts.h"
#include "common/protos/schema.h"

namespace secateur::server {
namespace {

constexpr int kMaxRevisionsInAMinute = 100;
constexpr int kMaxCalledToolsInAMinute = 200;

constexpr std::string_view kSelectTools =
    "SELECT body FROM tool_evidence WHERE day = ? AND host = ?";
constexpr std::string_view kSelectRevisions =
    "SELECT body FROM revision_evidence WHERE list = ? AND minute = ? AND host = ?";

using CallsByTool = google::protobuf::RepeatedPtrField<v1::ToolCalls>;

// What tells one tool's rows from another's, in a ToolRow or in ToolCalls.
using ToolKey = std::tuple<std::string_view, std::string_view, bool, std::string_view>;

template <typename Row>
ToolKey KeyOf(const Row& row) {
  return {row.tool(), row.client(), row.has_tool_namespace(), row.tool_namespace()};
}

void Merge(const CallsByTool& more, CallsByTool& known) {
  for (const v1::ToolCalls& calls : more) {
    const auto same = std::ranges::find(known, KeyOf(calls), KeyOf<v1::ToolCalls>);
    if (same != known.end()) {
      same->set_calls(ledger::SaturatingAdd(same->calls(), calls.calls()));
    } else if (known.size() < kMaxCalledToolsInAMinute) {
      *known.Add() = calls;
    }
  }
}

void Merge(const v1::RevisionRow& more, v1::RevisionRow& sum) {
  using ledger::SaturatingAdd;
  sum.set_conversations(SaturatingAdd(sum.conversations(), more.conversations()));
  sum.set_rejected_conversations(
      SaturatingAdd(sum.rejected_conversations(), more.rejected_conversations()));
  sum.set_fallback_conversations(
      SaturatingAdd(sum.fallback_conversations(), more.fallback_conversations()));
  sum.set_harmed_conversations(
      SaturatingAdd(sum.harmed_conversations(), more.harmed_conversations()));
  sum.set_deferred_conversations(
      SaturatingAdd(sum.deferred_conversations(), more.deferred_conversations()));
  sum.set_loads(SaturatingAdd(sum.loads(), more.loads()));
  sum.set_defer_avoided_micros(
      SaturatingAdd(sum.defer_avoided_micros(), more.defer_avoided_micros()));
  sum.set_load_micros(SaturatingAdd(sum.load_micros(), more.load_micros()));
  sum.set_cache_avoided_micros(
      SaturatingAdd(sum.cache_avoided_micros(), more.cache_avoided_micros()));
  sum.set_cache_added_micros(SaturatingAdd(sum.cache_added_micros(), more.cache_added_micros()));
  Merge(more.removed_tool_calls(), *sum.mutable_removed_tool_calls());
  Merge(more.calling_conversations(), *sum.mutable_calling_conversations());
}

}  // namespace

void EvidenceEditor::ExpectTools(int64_t day) { db_.Expect(kSelectTools, {day, host_}); }

void EvidenceEditor::ExpectRevisions(std::string_view list, int64_t minute) {
  db_.Expect(kSelectRevisions, {list, minute, host_});
}

absl::Status EvidenceEditor::Store(Cost& cost) {
  for (const auto& [place, rows] : revisions_) ExpectRevisions(place.first, place.second);
  for (const auto& [day, rows] : tools_) RETURN_IF_ERROR(StoreTools(day, rows, cost));
  for (const auto& [place, rows] : revisions_) RETURN_IF_ERROR(StoreRevisions(rows, cost));
  tools_.clear();
  revisions_.clear();
  return absl::OkStatus();
}

absl::StatusOr<size_t> EvidenceEditor::Load(std::string_view select, sql::Values key,
                                            v1::Report& page) {
  size_t bytes = 0;
  absl::Status parsed;
  RETURN_IF_ERROR(db_.Query(select, key, [&](const sql::Row& row) {
    bytes = row.View(0).size();
    parsed = rpc::Parse(row.View(0), page);
  }));
  RETURN_IF_ERROR(parsed);
  return bytes;
}

absl::Status EvidenceEditor::StoreTools(int64_t day, const std::vector<v1::ToolRow>& rows,
                                        Cost& cost) {
  Scratch scratch;
  auto& page = scratch.New<v1::Report>();
  ASSIGN_OR_RETURN(const size_t before, Load(kSelectTools, {day, host_}, page));
  absl::flat_hash_map<ToolKey, v1::ToolRow*> index;
  index.reserve(page.tools_size());
  for (v1::ToolRow& row : *page.mutable_tools()) index[KeyOf(row)] = &row;
  for (const v1::ToolRow& row : rows) {
    bool was_called = false;
    if (const auto known = index.find(KeyOf(row)); known != index.end()) {
      was_called = known->second->calls() > 0;
      ledger::Add(row, *known->second);
    } else if (index.size() < (row.calls() > 0 ? 2 * kMaxTools : kMaxTools)) {
      v1::ToolRow& added = *page.add_tools() = row;
      index[KeyOf(added)] = &added;
    } else {
      continue;
    }
    if (row.calls() > 0 && !was_called) RETURN_IF_ERROR(NoteCall(day, row, cost));
  }
  const std::string body = page.SerializeAsString();
  cost.AddRow(before, body.size());
  return db_.Execute(
      "INSERT INTO tool_evidence VALUES (?, ?, ?) "
      "ON CONFLICT (day, host) DO UPDATE SET body = excluded.body",
      {day, host_, sql::Blob{body}});
}

absl::Status EvidenceEditor::NoteCall(int64_t day, const v1::ToolRow& row, Cost& cost) {
  v1::ToolRow name;
  name.set_client(row.client());
  name.set_tool(row.tool());
  if (row.has_tool_namespace()) name.set_tool_namespace(row.tool_namespace());
  cost.AddRow(0, name.ByteSizeLong());
  return db_.Execute(
      "INSERT INTO called_tools VALUES (?1, ?2, ?3) "
      "ON CONFLICT (name, host) DO UPDATE SET day = ?3 WHERE called_tools.day < ?3",
      {sql::Blob{name.SerializeAsString()}, host_, day});
}

absl::Status EvidenceEditor::StoreRevisions(const std::vector<v1::RevisionRow>& rows, Cost& cost) {
  const v1::RevisionRow& first = rows.front();
  v1::Report page;
  ASSIGN_OR_RETURN(const size_t before,
                   Load(kSelectRevisions, {first.list(), first.minute(), host_}, page));
  auto& known = *page.mutable_revisions();
  for (const v1::RevisionRow& row : rows) {
    const auto same = std::ranges::find_if(known, [&](const v1::RevisionRow& other) {
      return other.revision() == row.revision() && other.observed() == row.observed();
    });
    if (same != known.end()) {
      Merge(row, *same);
    } else if (known.size() < kMaxRevisionsInAMinute) {
      *known.Add() = row;
    }
  }
  const std::string body = page.SerializeAsString();
  cost.AddRow(before, body.size());
  return db_.Execute(
      "INSERT INTO revision_evidence VALUES (?, ?, ?, ?) "
      "ON CONFLICT (list, minute, host) DO UPDATE SET body = excluded.body",
      {first.list(), first.minute(), host_, sql::Blob{body}});
}

}  // namespace secateur::server
