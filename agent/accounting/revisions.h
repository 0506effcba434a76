#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "agent/accounting/entry.h"
#include "agent/accounting/names.h"
#include "secateur/v1/account_state.pb.h"
#include "secateur/v1/ledger.pb.h"

namespace secateur::agent {

// How conversations with tools fare on each list revision, for a rollout's gates. A host may
// have a thousand lists, so a request is counted once for its whole set of revisions, and those
// counts go to each revision's row only when they are reported. Not thread-safe.
class RevisionEvidence {
 public:
  // `tool_names` must outlive this.
  explicit RevisionEvidence(Names& tool_names) : tool_names_(tool_names) {}

  void Note(const Entry& entry, v1::ConversationMemory& memory);
  // For what is booked between requests: a ping, whose cost is `spent`, or a projection.
  void NoteMoney(const Entry& entry, pricing::Picos spent = 0);
  void MoveTo(v1::Report& report);

 private:
  using Lists = std::shared_ptr<const std::vector<ListRevision>>;
  using CallCounts = google::protobuf::RepeatedPtrField<v1::ToolCalls>;

  // The hashes of a record's revisions, and one of them all.
  struct Set {
    std::vector<uint64_t> revisions;
    uint64_t hash = 0;
  };

  // What is the same for every revision of a set.
  struct Shared {
    Lists lists;
    int64_t conversations = 0;
    CallCounts first_calls;
    CallCounts calls;
    CallCounts removed_calls;
  };

  v1::RevisionRow& Row(int64_t minute, const ListRevision& list);
  const Set& SetOf(const Lists& lists);
  void CountConversation(const Entry& entry, const Set& set, Shared& shared,
                         v1::ConversationMemory& memory);
  void NoteHarm(const Entry& entry, const ListRevision& list, v1::ConversationMemory& memory);
  void NoteCalls(const Entry& entry, Shared& shared);
  // Moves what is shared into the rows.
  void Spread();

  Names& tool_names_;
  int64_t remainder_ = 0;
  // By minute and revision.
  std::map<std::pair<int64_t, uint64_t>, v1::RevisionRow> rows_;
  std::map<Lists, Set> sets_;
  // By minute and set.
  std::map<std::pair<int64_t, uint64_t>, Shared> shared_;
};

}  // namespace secateur::agent
