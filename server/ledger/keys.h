#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include <absl/container/flat_hash_map.h>
#include <absl/container/node_hash_map.h>

#include "common/sql/connection.h"
#include "secateur/v1/ledger.pb.h"
#include "server/ledger/pages.h"

namespace secateur::server {

// The `ledger_keys` table, which gives each kind of traffic a number. It remembers what it has
// looked up, so it must not outlive its transaction.
class Keys {
 public:
  explicit Keys(sql::Connection& db) : db_(db) {}

  // As Connection::Expect, for Find or Intern.
  void Expect(const v1::LedgerKey& key);
  // 0 if the key has no number yet.
  absl::StatusOr<int64_t> Find(const v1::LedgerKey& key);
  absl::StatusOr<int64_t> Intern(const v1::LedgerKey& key, Cost& cost);

  // Valid until the next call. An empty key for 0, and after a failure, which `status` keeps.
  const v1::LedgerKey& Get(int64_t id);
  const absl::Status& status() const { return status_; }

 private:
  // Keys that came at about the same time are wanted together, and a remote engine charges by the
  // query. So Get reads a block of them.
  static constexpr int64_t kKeysARead = 256;
  struct Block {
    std::string bodies;
    std::array<std::pair<uint32_t, uint32_t>, kKeysARead> offsets_and_sizes{};
  };

  // Valid until the next call.
  const std::string& BodyOf(const v1::LedgerKey& key);
  absl::StatusOr<int64_t> FindBody(const std::string& body);

  sql::Connection& db_;
  absl::flat_hash_map<std::string, int64_t> ids_;
  std::string body_;
  // By the first one's id.
  absl::node_hash_map<int64_t, Block> blocks_;
  v1::LedgerKey key_;
  absl::Status status_;
};

// The scope in the ledger of each name under which hosts have reported callers.
absl::StatusOr<std::map<std::string, Scope>> CallerScopes(sql::Connection& db);

}  // namespace secateur::server
