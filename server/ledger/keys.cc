#include "server/ledger/keys.h"

#include "common/base/status.h"
#include "common/protos/schema.h"

namespace secateur::server {
namespace {

constexpr std::string_view kSelectKey = "SELECT id FROM ledger_keys WHERE body = ?";

}  // namespace

void Keys::Expect(const v1::LedgerKey& key) {
  const std::string& body = BodyOf(key);
  if (!ids_.contains(body)) db_.Expect(kSelectKey, {sql::Blob{body}});
}

absl::StatusOr<int64_t> Keys::Find(const v1::LedgerKey& key) { return FindBody(BodyOf(key)); }

const std::string& Keys::BodyOf(const v1::LedgerKey& key) {
  static_cast<void>(key.SerializeToString(&body_));
  return body_;
}

absl::StatusOr<int64_t> Keys::FindBody(const std::string& body) {
  if (const auto known = ids_.find(body); known != ids_.end()) return known->second;
  ASSIGN_OR_RETURN(const std::optional<int64_t> id, db_.QueryInt(kSelectKey, {sql::Blob{body}}));
  return id ? ids_[body] = *id : 0;
}

absl::StatusOr<int64_t> Keys::Intern(const v1::LedgerKey& key, Cost& cost) {
  const std::string& body = BodyOf(key);
  ASSIGN_OR_RETURN(int64_t id, FindBody(body));
  if (id != 0) return id;
  // A writer alongside may be adding this same one.
  RETURN_IF_ERROR(db_.Exclude());
  ASSIGN_OR_RETURN(id, FindBody(body));
  if (id != 0) return id;
  ASSIGN_OR_RETURN(const std::optional<int64_t> added,
                   db_.QueryInt("INSERT INTO ledger_keys VALUES ((SELECT COALESCE(MAX(id), 0) + 1 "
                                "FROM ledger_keys), ?) RETURNING id",
                                {sql::Blob{body}}));
  cost.AddRow(0, 2 * body.size());
  return ids_[body] = added.value_or(0);
}

const v1::LedgerKey& Keys::Get(int64_t id) {
  if (id <= 0) return v1::LedgerKey::default_instance();
  const int64_t first = id - id % kKeysARead;
  const auto [entry, added] = blocks_.try_emplace(first);
  Block& block = entry->second;
  if (added) {
    status_.Update(db_.Query("SELECT id, body FROM ledger_keys WHERE id >= ? AND id < ?",
                             {first, first + kKeysARead}, [&](const sql::Row& row) {
                               const std::string_view body = row.View(1);
                               block.offsets_and_sizes[row.Int(0) - first] = {
                                   static_cast<uint32_t>(block.bodies.size()),
                                   static_cast<uint32_t>(body.size())};
                               block.bodies += body;
                             }));
  }
  const auto [offset, size] = block.offsets_and_sizes[id - first];
  status_.Update(rpc::Parse(std::string_view(block.bodies).substr(offset, size), key_));
  return key_;
}

absl::StatusOr<std::map<std::string, Scope>> CallerScopes(sql::Connection& db) {
  std::map<std::string, Scope> scopes;
  RETURN_IF_ERROR(db.Query("SELECT name, scope FROM caller_names", {}, [&](const sql::Row& row) {
    scopes[row.Text(0)] = static_cast<Scope>(row.Int(1));
  }));
  return scopes;
}

}  // namespace secateur::server
