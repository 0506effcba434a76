#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <tuple>

#include "agent/accounting/entry.h"
#include "agent/accounting/names.h"
#include "agent/accounting/unspread.h"
#include "secateur/v1/account_state.pb.h"
#include "secateur/v1/ledger.pb.h"

namespace secateur::agent {

// Which tools are offered and called, and what carrying them costs. Not thread-safe.
class ToolEvidence {
 public:
  // `tool_names` and `sizer` must outlive this.
  ToolEvidence(Names& tool_names, const Sizer& sizer) : tool_names_(tool_names), sizer_(sizer) {}

  void Note(const Entry& entry, v1::ConversationMemory& memory);

  // Calls always move. What was offered makes a row for every tool, so it moves only when asked.
  void MoveTo(v1::Report& report, bool with_offers);

 private:
  // Of the requests with the same tools.
  struct Offer {
    int64_t conversations = 0;
    pricing::Picos cost = 0;
    pricing::Picos equivalent_cost = 0;
    // Those of the conversations that could have had tools deferred.
    int64_t loader_conversations = 0;
    pricing::Picos avoided = 0;
    // As in Valuation, and whether any of that came from the cache that organisations share.
    pricing::Picos shared_tools = 0;
    pricing::Picos shared_prompt = 0;
    bool shared_globally = false;
  };

  v1::ToolRow& Row(int64_t day, const std::string& client, const ManifestSize::Tool& tool);
  void NoteCalls(const Entry& entry, int64_t day);
  void NoteAddedTools(const Entry& entry, const v1::ConversationMemory& memory);
  void SpreadOffers();

  Names& tool_names_;
  const Sizer& sizer_;
  // Both by day and client first. A row is then by its tool's name and namespace.
  Unspread<std::tuple<int64_t, std::string, std::shared_ptr<const ToolSizes>>, Offer> offers_;
  std::map<std::tuple<int64_t, std::string, std::string, std::string>, v1::ToolRow, std::less<>>
      rows_;
  int64_t remainder_ = 0;
  int64_t equivalent_remainder_ = 0;
  int64_t estimate_remainder_ = 0;
};

}  // namespace secateur::agent
