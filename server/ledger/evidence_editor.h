#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "common/sql/connection.h"
#include "secateur/v1/ledger.pb.h"
#include "server/ledger/pages.h"
#include "server/ledger/revision_log.h"

namespace secateur::server {

// One host's evidence at a time being added to. A database row is read once and stored once, as
// long as tool rows come day by day.
class EvidenceEditor {
 public:
  // Tools that one host may have on record for one day. Past this only called ones are added, since
  // those are what guards a change, and past twice this none are.
  static constexpr size_t kMaxTools = 5000;

  explicit EvidenceEditor(sql::Connection& db) : db_(db) {}

  // As Connection::Expect, for an Add of such a row.
  void ExpectTools(int64_t host, int64_t day);
  void ExpectRevisions(int64_t host, std::string_view list, int64_t minute);

  // Whose rows follow, until Store.
  void Begin(int64_t host) { host_ = host; }
  absl::Status Add(const v1::ToolRow& row, Cost& cost);
  void Add(const v1::RevisionRow& row) { revisions_[{row.list(), row.minute()}].push_back(row); }

  size_t open_pages() const { return revisions_.size(); }

  absl::Status Store(Cost& cost);
  // Call once, before the commit.
  absl::Status Finish() { return log_.Store(); }

 private:
  // What tells one tool's rows from another's.
  using ToolKey = std::tuple<std::string_view, std::string_view, bool, std::string_view>;

  // Returns the stored size, which is 0 if there is no such row. It copies the row to any `body`.
  absl::StatusOr<size_t> Load(std::string_view select, sql::Values key, v1::Report& page,
                              std::string* body = nullptr);
  // In `tools_`, or null.
  v1::ToolRow* FindTool(const v1::ToolRow& row);
  absl::Status StoreTools(Cost& cost);
  absl::Status NoteCall(const v1::ToolRow& row, Cost& cost);
  absl::Status StoreRevisions(const std::vector<v1::RevisionRow>& rows, Cost& cost);

  sql::Connection& db_;
  int64_t host_ = 0;
  // The one day of tool rows that is open. Its messages serve again for the next.
  std::optional<int64_t> day_;
  v1::Report tools_;
  size_t stored_bytes_ = 0;
  // Places in `tools_`: the one after the last that was found, and each tool's once that has
  // missed.
  int next_tool_ = 0;
  absl::flat_hash_map<ToolKey, int> tool_places_;
  int tools_placed_ = 0;
  std::map<std::pair<std::string, int64_t>, std::vector<v1::RevisionRow>> revisions_;
  v1::Report revision_page_;
  std::string body_;
  std::string old_body_;
  RevisionLog log_{db_};
};

}  // namespace secateur::server
