#pragma once

#include <cstdint>
#include <map>
#include <utility>

#include "agent/accounting/entry.h"
#include "agent/accounting/names.h"
#include "secateur/v1/account_state.pb.h"
#include "secateur/v1/ledger.pb.h"

namespace secateur::agent {

// How conversations with tools fare on each list revision, for a rollout's gates. Not thread-safe.
class RevisionEvidence {
 public:
  // `tool_names` must outlive this.
  explicit RevisionEvidence(Names& tool_names) : tool_names_(tool_names) {}

  void Note(const Entry& entry, v1::ConversationMemory& memory);
  // For what is booked between requests: a ping, whose cost is `spent`, or a projection.
  void NoteMoney(const Entry& entry, pricing::Picos spent = 0);
  void MoveTo(v1::Report& report);

 private:
  v1::RevisionRow& Row(const Entry& entry, const ListRevision& list);
  void NoteOutcome(const Entry& entry, const ListRevision& list, v1::ConversationMemory& memory);
  void NoteCalls(const Entry& entry, const ListRevision& list);
  void AddCall(const Entry& entry, size_t tool,
               google::protobuf::RepeatedPtrField<v1::ToolCalls>& calls);

  Names& tool_names_;
  int64_t remainder_ = 0;
  // By minute and revision.
  std::map<std::pair<int64_t, uint64_t>, v1::RevisionRow> rows_;
};

}  // namespace secateur::agent
