#include "common/sql/database.h"

#include "common/base/status.h"

namespace secateur::sql {
namespace {

// Drops `connection` if its state is in doubt, which also ends its transaction.
absl::Status Transact(std::unique_ptr<Connection>& connection, Connection::Access access,
                      Database::Work work) {
  std::unique_ptr<Connection> held = std::move(connection);
  RETURN_IF_ERROR(held->Begin(access));
  absl::Status outcome = work(*held);
  const absl::Status ended = held->Execute(outcome.ok() ? "COMMIT" : "ROLLBACK");
  if (ended.ok()) connection = std::move(held);
  outcome.Update(ended);
  return outcome;
}

}  // namespace

absl::Status Database::Read(Work work) {
  ASSIGN_OR_RETURN(std::unique_ptr<Connection> reader, TakeReader());
  absl::Status outcome = Transact(reader, Connection::Access::kRead, work);
  if (reader) {
    const std::lock_guard lock(readers_mutex_);
    idle_readers_.push_back(std::move(reader));
  }
  return outcome;
}

absl::Status Database::Write(Work work) {
  const std::lock_guard lock(writer_mutex_);
  if (!writer_) {
    ASSIGN_OR_RETURN(writer_, connect_());
  }
  return Transact(writer_, Connection::Access::kWrite, work);
}

absl::Status Database::CopyTo(const std::string& path) {
  ASSIGN_OR_RETURN(const std::unique_ptr<Connection> reader, TakeReader());
  return reader->CopyTo(path);
}

absl::StatusOr<std::unique_ptr<Connection>> Database::TakeReader() {
  std::unique_lock lock(readers_mutex_);
  if (idle_readers_.empty()) {
    lock.unlock();
    return connect_();
  }
  std::unique_ptr<Connection> reader = std::move(idle_readers_.back());
  idle_readers_.pop_back();
  return reader;
}

}  // namespace secateur::sql
