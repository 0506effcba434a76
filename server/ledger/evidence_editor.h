#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "common/sql/connection.h"
#include "secateur/v1/ledger.pb.h"
#include "server/ledger/pages.h"

namespace secateur::server {

// One host's evidence being added to: each database row is read once and stored once.
class EvidenceEditor {
 public:
  // Tools that one host may have on record for one day. Past this only called ones are added, since
  // those are what guards a change, and past twice this none are.
  static constexpr size_t kMaxTools = 5000;

  EvidenceEditor(sql::Connection& db, int64_t host) : db_(db), host_(host) {}

  // As Connection::Expect, for an Add of such a row.
  void ExpectTools(int64_t day);
  void ExpectRevisions(std::string_view list, int64_t minute);

  void Add(v1::ToolRow row) { tools_[row.day()].push_back(std::move(row)); }
  void Add(const v1::RevisionRow& row) { revisions_[{row.list(), row.minute()}].push_back(row); }

  size_t open_pages() const { return tools_.size() + revisions_.size(); }

  absl::Status Store(Cost& cost);

 private:
  // Returns the stored size, which is 0 if there is no such row.
  absl::StatusOr<size_t> Load(std::string_view select, sql::Values key, v1::Report& page);
  absl::Status StoreTools(int64_t day, const std::vector<v1::ToolRow>& rows, Cost& cost);
  absl::Status NoteCall(int64_t day, const v1::ToolRow& row, Cost& cost);
  absl::Status StoreRevisions(const std::vector<v1::RevisionRow>& rows, Cost& cost);

  sql::Connection& db_;
  const int64_t host_;
  std::map<int64_t, std::vector<v1::ToolRow>> tools_;
  std::map<std::pair<std::string, int64_t>, std::vector<v1::RevisionRow>> revisions_;
};

}  // namespace secateur::server
