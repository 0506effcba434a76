#include "agent/runtime/storage.h"

#include <filesystem>
#include <functional>

#include "agent/storage/database.h"
#include "agent/storage/gaps.h"
#include "agent/storage/retention_clock.h"
#include "common/base/status.h"
#include "common/sql/sqlite.h"
#include "common/system/files.h"
#include "common/system/log.h"

namespace secateur::agent {
namespace {

// Damage deep in a file would otherwise show only as failing writes, after every restart.
absl::Status CheckPages(const std::string& path) {
  return sql::OpenSqlite(path)->Read([&](sql::Connection& connection) -> absl::Status {
    ASSIGN_OR_RETURN(const auto verdict, connection.QueryText("PRAGMA quick_check(1)"));
    return verdict == "ok" ? absl::OkStatus() : absl::DataLossError(path + " is damaged");
  });
}

template <typename Open>
auto OpenOrBeginAgain(
    const std::string& path, const Open& open, const std::function<void()>& on_loss = [] {}) {
  const absl::Status checked = CheckPages(path);
  auto opened = absl::IsDataLoss(checked) ? checked : open();
  if (!absl::IsDataLoss(opened.status())) return opened;
  log::Error("{}; moving it to {}.corrupt and starting a new one", Message(opened.status()), path);
  for (const char* suffix : {"", "-wal", "-shm"}) {
    std::error_code absent;
    std::filesystem::rename(path + suffix, path + ".corrupt" + suffix, absent);
  }
  on_loss();
  return open();
}

}  // namespace

absl::StatusOr<Storage> Storage::Open(const std::string& folder, const Clock& clock) {
  RETURN_IF_ERROR(MakePrivateFolder(folder));
  Storage storage;
  ASSIGN_OR_RETURN(storage.lock, FolderLock::Take(folder));
  storage.retention_time =
      std::bind_front(&RetentionClock::Now, std::make_shared<RetentionClock>(folder, clock));
  const std::string path = folder + "/agent.db";
  auto database = OpenOrBeginAgain(
      path, [&] { return OpenAgentDatabase(folder); },
      [&] {
        RecordGap(folder, absl::UnixEpoch(), clock(),
                  "the agent's database was damaged, so it started a new one");
      });
  if (MayPass(database.status())) {
    log::Error("{}; requests are still relayed, and usage figures are held in memory",
               Message(database.status()));
    database = sql::OpenSqlite(path);
    storage.unready_folder = folder;
  }
  ASSIGN_OR_RETURN(storage.database, std::move(database));
  const std::string pins_path = folder + "/pins.db";
  ASSIGN_OR_RETURN(storage.pin_store, OpenOrBeginAgain(pins_path, [&] {
                     storage.pins = std::make_unique<PinBook>();
                     return PinStore::Open(pins_path, *storage.pins, storage.retention_time);
                   }));
  return storage;
}

void Storage::Mend() {
  if (unready_folder && OpenAgentDatabase(*unready_folder).ok()) unready_folder.reset();
}

}  // namespace secateur::agent
