#include "agent/runtime/storage.h"

#include <filesystem>

#include "agent/storage/database.h"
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
auto OpenOrBeginAgain(const std::string& path, const Open& open) {
  const absl::Status checked = CheckPages(path);
  auto opened = absl::IsDataLoss(checked) ? checked : open();
  if (!absl::IsDataLoss(opened.status())) return opened;
  log::Error("{}; moving it to {}.corrupt and starting a new one", Message(opened.status()), path);
  for (const char* suffix : {"", "-wal", "-shm"}) {
    std::error_code absent;
    std::filesystem::rename(path + suffix, path + ".corrupt" + suffix, absent);
  }
  return open();
}

}  // namespace

absl::StatusOr<Storage> Storage::Open(const std::string& folder, const Clock& clock) {
  RETURN_IF_ERROR(MakePrivateFolder(folder));
  auto lock = FileLock::Take(folder + "/agent.lock");
  if (absl::IsAlreadyExists(lock.status())) {
    return absl::FailedPreconditionError(fmt::format(
        "another agent is running on {}; stop it, or give this one its own --data", folder));
  }
  Storage storage;
  ASSIGN_OR_RETURN(storage.lock, std::move(lock));
  const std::string path = folder + "/agent.db";
  auto database = OpenOrBeginAgain(path, [&] { return OpenAgentDatabase(folder); });
  if (MayPass(database.status())) {
    log::Error("{}; requests go on, and figures wait in memory", Message(database.status()));
    database = sql::OpenSqlite(path);
    storage.unready_folder = folder;
  }
  ASSIGN_OR_RETURN(storage.database, std::move(database));
  const std::string pins_path = folder + "/pins.db";
  ASSIGN_OR_RETURN(storage.pin_store, OpenOrBeginAgain(pins_path, [&] {
                     storage.pins = std::make_unique<PinBook>();
                     return PinStore::Open(pins_path, *storage.pins, clock);
                   }));
  return storage;
}

void Storage::Mend() {
  if (unready_folder && OpenAgentDatabase(*unready_folder).ok()) unready_folder.reset();
}

}  // namespace secateur::agent
