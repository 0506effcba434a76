#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "common/sql/connection.h"

namespace secateur::sql {

// Transactions over a pool of connections. Thread-safe; calls block on disk.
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

  // Writes a consistent copy to a new file, while others read and write.
  absl::Status CopyTo(const std::string& path);

 private:
  absl::StatusOr<std::unique_ptr<Connection>> TakeReader();

  const Connect connect_;
  std::mutex writer_mutex_;
  std::unique_ptr<Connection> writer_;
  std::mutex readers_mutex_;
  std::vector<std::unique_ptr<Connection>> idle_readers_;
};

}  // namespace secateur::sql
