#include "server/ledger/evidence_editor.h"

#include <algorithm>

#include "common/ledger/counts.h"
#include "server/store/messages.h"

namespace secateur::server {
namespace {

constexpr int kMaxRevisionsInAMinute = 100;
constexpr int kMaxCalledToolsInAMinute = 200;

constexpr std::string_view kSelectTools =
    "SELECT body FROM tool_evidence WHERE day = ? AND host = ?";
constexpr std::string_view kSelectRevisions =
    "SELECT body FROM revision_evidence WHERE list = ? AND minute = ? AND host = ?";

void Merge(const v1::RevisionRow& more, v1::RevisionRow& sum) {
  using ledger::SaturatingAdd;
  sum.set_conversations(SaturatingAdd(sum.conversations(), more.conversations()));
  sum.set_rejected_conversations(
      SaturatingAdd(sum.rejected_conversations(), more.rejected_conversations()));
  sum.set_fallback_conversations(
      SaturatingAdd(sum.fallback_conversations(), more.fallback_conversations()));
  sum.set_harmed_conversations(
      SaturatingAdd(sum.harmed_conversations(), more.harmed_conversations()));
  auto& known = *sum.mutable_removed_tool_calls();
  for (const v1::ToolCalls& calls : more.removed_tool_calls()) {
    const auto same = std::ranges::find(known, calls.tool(), &v1::ToolCalls::tool);
    if (same != known.end()) {
      same->set_calls(SaturatingAdd(same->calls(), calls.calls()));
    } else if (known.size() < kMaxCalledToolsInAMinute) {
      *known.Add() = calls;
    }
  }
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

absl::Status EvidenceEditor::StoreTools(int64_t day, const std::vector<v1::ToolRow>& rows,
                                        Cost& cost) {
  ASSIGN_OR_RETURN(std::optional<v1::Report> stored,
                   QueryMessage<v1::Report>(db_, kSelectTools, {day, host_}));
  v1::Report page = std::move(stored).value_or(v1::Report());
  const size_t before = page.ByteSizeLong();
  std::map<std::pair<std::string_view, std::string_view>, v1::ToolRow*> index;
  for (v1::ToolRow& row : *page.mutable_tools()) index[{row.tool(), row.client()}] = &row;
  for (const v1::ToolRow& row : rows) {
    if (const auto known = index.find({row.tool(), row.client()}); known != index.end()) {
      ledger::Add(row, *known->second);
    } else if (index.size() < (row.calls() > 0 ? 2 * kMaxTools : kMaxTools)) {
      v1::ToolRow& added = *page.add_tools() = row;
      index[{added.tool(), added.client()}] = &added;
    }
  }
  const std::string body = page.SerializeAsString();
  cost.AddRow(before, body.size());
  return db_.Execute(
      "INSERT INTO tool_evidence VALUES (?, ?, ?) "
      "ON CONFLICT (day, host) DO UPDATE SET body = excluded.body",
      {day, host_, sql::Blob{body}});
}

absl::Status EvidenceEditor::StoreRevisions(const std::vector<v1::RevisionRow>& rows, Cost& cost) {
  const v1::RevisionRow& first = rows.front();
  ASSIGN_OR_RETURN(
      std::optional<v1::Report> stored,
      QueryMessage<v1::Report>(db_, kSelectRevisions, {first.list(), first.minute(), host_}));
  v1::Report page = std::move(stored).value_or(v1::Report());
  const size_t before = page.ByteSizeLong();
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
