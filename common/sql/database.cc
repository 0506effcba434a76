#include "common/sql/database.h"

#include <absl/cleanup/cleanup.h>

#include "common/base/status.h"

namespace secateur::sql {
namespace {

constexpr std::chrono::seconds kLongestWait(30);
constexpr size_t kReadersKept = 2;

}  // namespace

absl::Status Database::TakePlace(int& taken, int most, std::condition_variable& freed) {
  std::unique_lock lock(mutex_);
  if (!freed.wait_for(lock, kLongestWait, [&] { return taken < most; })) {
    return absl::UnavailableError("the database is busy with other queries; try again");
  }
  ++taken;
  return absl::OkStatus();
}

absl::Status Database::Read(Work work) {
  RETURN_IF_ERROR(TakePlace(readers_, kMaxReaders, reader_ended_));
  std::unique_ptr<Connection> reader;
  if (const std::lock_guard lock(mutex_); !idle_readers_.empty()) {
    reader = std::move(idle_readers_.back().connection);
    idle_readers_.pop_back();
  }
  const absl::Cleanup give_back = [&] {
    const auto now = std::chrono::steady_clock::now();
    const std::lock_guard lock(mutex_);
    if (reader) idle_readers_.push_back({std::move(reader), now});
    while (idle_readers_.size() > kReadersKept &&
           now - idle_readers_.front().since > kIdleReaderLife) {
      idle_readers_.pop_front();
    }
    --readers_;
    reader_ended_.notify_one();
  };
  return Transact(reader, Connection::Access::kRead, work);
}

absl::Status Database::ReadAtLength(Work work) {
  RETURN_IF_ERROR(TakePlace(long_readers_, kMaxLongReaders, long_reader_ended_));
  const absl::Cleanup give_back = [this] {
    const std::lock_guard lock(mutex_);
    --long_readers_;
    long_reader_ended_.notify_one();
  };
  return Read(work);
}

absl::Status Database::Write(Work work) { return WriteInTurn(Connection::Access::kWrite, work); }

absl::Status Database::WriteAlongside(Work work) {
  return WriteInTurn(Connection::Access::kWriteAlongside, work);
}

absl::Status Database::CopyTo(const std::string& path) {
  ASSIGN_OR_RETURN(const std::unique_ptr<Connection> reader, connect_());
  return reader->CopyTo(path);
}

absl::Status Database::WriteInTurn(Connection::Access access, Work work) {
  {
    std::unique_lock lock(mutex_);
    const uint64_t turn = turns_given_++;
    turn_ended_.wait(lock, [&] { return turns_ended_ == turn; });
  }
  const absl::Cleanup end_turn = [this] {
    const std::lock_guard lock(mutex_);
    ++turns_ended_;
    turn_ended_.notify_all();
  };
  return Transact(writer_, access, work);
}

absl::Status Database::Transact(std::unique_ptr<Connection>& connection, Connection::Access access,
                                Work work) {
  // Dropping a connection whose state is in doubt also ends its transaction.
  std::unique_ptr<Connection> held = std::move(connection);
  absl::Status outcome = held ? held->Begin(access) : absl::OkStatus();
  // One that lay idle learns only now that its server has restarted.
  if (!held || held->lost()) {
    ASSIGN_OR_RETURN(held, connect_());
    outcome = held->Begin(access);
  }
  RETURN_IF_ERROR(outcome);
  outcome = work(*held);
  const absl::Status ended = held->End(/*commit=*/outcome.ok());
  if (ended.ok()) connection = std::move(held);
  outcome.Update(ended);
  return outcome;
}

}  // namespace secateur::sql
