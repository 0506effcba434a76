#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>

#include "common/sql/connection.h"

namespace secateur::sql {

// Transactions over a pool of connections. Thread-safe; calls block.
class Database {
 public:
  using Connect = std::function<absl::StatusOr<std::unique_ptr<Connection>>()>;
  using Work = absl::FunctionRef<absl::Status(Connection&)>;

  // Connections for reading. Further readers wait, and after half a minute fail with UNAVAILABLE.
  static constexpr int kMaxReaders = 10;
  // Those of them that ReadAtLength may have.
  static constexpr int kMaxLongReaders = 6;
  // Any beyond two close once they have been idle for this long.
  static constexpr std::chrono::seconds kIdleReaderLife{2};

  explicit Database(Connect connect) : connect_(std::move(connect)) {}

  // Runs `work` on one snapshot. Readers never wait for a writer.
  absl::Status Read(Work work);

  // The same for work that may take long. However much of it waits, Read finds a connection.
  absl::Status ReadAtLength(Work work);

  // Runs `work` as the only writer. OK means durable. After an error none of it is stored, unless
  // the commit itself failed, when all of it may be. `work` must not call Write.
  absl::Status Write(Work work);

  // The same as Connection::Access::kWriteAlongside. Within this pool it is still the only writer.
  absl::Status WriteAlongside(Work work);

  // Writes a consistent copy to a new file, while others read and write.
  absl::Status CopyTo(const std::string& path);

 private:
  struct IdleReader {
    std::unique_ptr<Connection> connection;
    std::chrono::steady_clock::time_point since;
  };

  // Waits for `taken` to be under `most`, and adds one to it.
  absl::Status TakePlace(int& taken, int most, std::condition_variable& freed);
  // Leaves `connection` fit for the next transaction, or null.
  absl::Status Transact(std::unique_ptr<Connection>& connection, Connection::Access access,
                        Work work);
  absl::Status WriteInTurn(Connection::Access access, Work work);

  const Connect connect_;
  std::mutex mutex_;
  // The longest idle first.
  std::deque<IdleReader> idle_readers_;
  int readers_ = 0;
  int long_readers_ = 0;
  std::condition_variable reader_ended_;
  std::condition_variable long_reader_ended_;
  // Writers go in order of arrival. With a plain mutex a busy one could keep a halt waiting.
  std::condition_variable turn_ended_;
  uint64_t turns_given_ = 0;
  uint64_t turns_ended_ = 0;
  std::unique_ptr<Connection> writer_;
};

}  // namespace secateur::sql
