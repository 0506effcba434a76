#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "common/sql/connection.h"

namespace secateur::sql {

// Transactions over a pool of connections. Thread-safe; calls block.
class Database {
 public:
  using Connect = std::function<absl::StatusOr<std::unique_ptr<Connection>>()>;
  using Work = absl::FunctionRef<absl::Status(Connection&)>;

  explicit Database(Connect connect) : connect_(std::move(connect)) {}

  // Runs `work` on one snapshot. Readers wait neither for each other nor for a writer.
  absl::Status Read(Work work);

  // Runs `work` as the only writer. OK means durable. After an error none of it is stored, unless
  // the commit itself failed, when all of it may be. `work` must not call Write.
  absl::Status Write(Work work);

  // The same as Connection::Access::kWriteAlongside. Within this pool it is still the only writer.
  absl::Status WriteAlongside(Work work);

  // Writes a consistent copy to a new file, while others read and write.
  absl::Status CopyTo(const std::string& path);

 private:
  // Leaves `connection` fit for the next transaction, or null.
  absl::Status Transact(std::unique_ptr<Connection>& connection, Connection::Access access,
                        Work work);
  absl::Status WriteInTurn(Connection::Access access, Work work);

  const Connect connect_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Connection>> idle_readers_;
  // Writers go in order of arrival. With a plain mutex a busy one could keep a halt waiting.
  std::condition_variable turn_ended_;
  uint64_t turns_given_ = 0;
  uint64_t turns_ended_ = 0;
  std::unique_ptr<Connection> writer_;
};

}  // namespace secateur::sql
