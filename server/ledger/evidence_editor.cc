#include "server/ledger/evidence_editor.h"

#include <algorithm>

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

// Of a ToolRow or ToolCalls.
template <typename Row>
std::tuple<std::string_view, std::string_view, bool, std::string_view> KeyOf(const Row& row) {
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

void EvidenceEditor::ExpectTools(int64_t host, int64_t day) {
  db_.Expect(kSelectTools, {day, host});
}

void EvidenceEditor::ExpectRevisions(int64_t host, std::string_view list, int64_t minute) {
  db_.Expect(kSelectRevisions, {list, minute, host});
}

absl::Status EvidenceEditor::Add(const v1::ToolRow& row, Cost& cost) {
  if (day_ != row.day()) {
    RETURN_IF_ERROR(StoreTools(cost));
    day_ = row.day();
    ASSIGN_OR_RETURN(stored_bytes_, Load(kSelectTools, {row.day(), host_}, tools_));
  }
  bool was_called = false;
  if (v1::ToolRow* known = FindTool(row)) {
    was_called = known->calls() > 0;
    ledger::Add(row, *known);
  } else if (std::cmp_less(tools_.tools_size(), row.calls() > 0 ? 2 * kMaxTools : kMaxTools)) {
    *tools_.add_tools() = row;
  } else {
    return absl::OkStatus();
  }
  return row.calls() > 0 && !was_called ? NoteCall(row, cost) : absl::OkStatus();
}

absl::Status EvidenceEditor::Store(Cost& cost) {
  for (const auto& [place, rows] : revisions_) ExpectRevisions(host_, place.first, place.second);
  RETURN_IF_ERROR(StoreTools(cost));
  for (const auto& [place, rows] : revisions_) RETURN_IF_ERROR(StoreRevisions(rows, cost));
  revisions_.clear();
  return absl::OkStatus();
}

absl::StatusOr<size_t> EvidenceEditor::Load(std::string_view select, sql::Values key,
                                            v1::Report& page, std::string* body) {
  page.Clear();
  if (body != nullptr) body->clear();
  size_t bytes = 0;
  absl::Status parsed;
  RETURN_IF_ERROR(db_.Query(select, key, [&](const sql::Row& row) {
    bytes = row.View(0).size();
    if (body != nullptr) body->assign(row.View(0));
    parsed = rpc::Parse(row.View(0), page);
  }));
  RETURN_IF_ERROR(parsed);
  return bytes;
}

v1::ToolRow* EvidenceEditor::FindTool(const v1::ToolRow& row) {
  // An agent mostly names the same tools in the same order as before.
  if (next_tool_ >= tools_.tools_size()) next_tool_ = 0;
  if (tools_.tools().empty() || KeyOf(tools_.tools(next_tool_)) != KeyOf(row)) {
    for (; tools_placed_ < tools_.tools_size(); ++tools_placed_) {
      tool_places_[KeyOf(tools_.tools(tools_placed_))] = tools_placed_;
    }
    const auto place = tool_places_.find(KeyOf(row));
    if (place == tool_places_.end()) return nullptr;
    next_tool_ = place->second;
  }
  return tools_.mutable_tools(next_tool_++);
}

absl::Status EvidenceEditor::StoreTools(Cost& cost) {
  const std::optional<int64_t> day = std::exchange(day_, std::nullopt);
  if (!day) return absl::OkStatus();
  next_tool_ = tools_placed_ = 0;
  tool_places_.clear();
  static_cast<void>(tools_.SerializeToString(&body_));
  cost.AddRow(stored_bytes_, body_.size());
  return db_.WriteRow(
      "INSERT INTO tool_evidence VALUES (?, ?, ?) "
      "ON CONFLICT (day, host) DO UPDATE SET body = excluded.body",
      {*day, host_, sql::Blob{body_}});
}

absl::Status EvidenceEditor::NoteCall(const v1::ToolRow& row, Cost& cost) {
  v1::ToolRow name;
  name.set_client(row.client());
  name.set_tool(row.tool());
  if (row.has_tool_namespace()) name.set_tool_namespace(row.tool_namespace());
  cost.AddRow(0, name.ByteSizeLong());
  return db_.Execute(
      "INSERT INTO called_tools VALUES (?1, ?2, ?3) "
      "ON CONFLICT (name, host) DO UPDATE SET day = ?3 WHERE called_tools.day < ?3",
      {sql::Blob{name.SerializeAsString()}, host_, row.day()});
}

absl::Status EvidenceEditor::StoreRevisions(const std::vector<v1::RevisionRow>& rows, Cost& cost) {
  const v1::RevisionRow& first = rows.front();
  v1::Report& page = revision_page_;
  ASSIGN_OR_RETURN(const size_t before,
                   Load(kSelectRevisions, {first.list(), first.minute(), host_}, page, &old_body_));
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
  static_cast<void>(page.SerializeToString(&body_));
  cost.AddRow(before, body_.size());
  RETURN_IF_ERROR(log_.Note(first.list(), host_, old_body_, body_));
  return db_.WriteRow(
      "INSERT INTO revision_evidence VALUES (?, ?, ?, ?) "
      "ON CONFLICT (list, minute, host) DO UPDATE SET body = excluded.body",
      {first.list(), first.minute(), host_, sql::Blob{body_}});
}

}  // namespace secateur::server
