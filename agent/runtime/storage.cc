#include "agent/runtime/storage.h"

#include <filesystem>

#include "agent/database/database.h"
#include "common/base/files.h"
#include "common/base/log.h"
#include "common/base/status.h"

namespace secateur::agent {
namespace {

template <typename Open>
auto OpenOrBeginAgain(const std::string& path, const Open& open) {
  auto opened = open();
  if (!absl::IsDataLoss(opened.status())) return opened;
  log::Error("{}; moving {} to {}.corrupt and starting a new one", Message(opened.status()), path,
             path);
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
  ASSIGN_OR_RETURN(storage.database, OpenOrBeginAgain(folder + "/agent.db",
                                                      [&] { return OpenAgentDatabase(folder); }));
  const std::string pins_path = folder + "/pins.db";
  ASSIGN_OR_RETURN(storage.pin_store, OpenOrBeginAgain(pins_path, [&] {
                     storage.pins = std::make_unique<PinBook>();
                     return PinStore::Open(pins_path, *storage.pins, clock);
                   }));
  return storage;
}

}  // namespace secateur::agent
