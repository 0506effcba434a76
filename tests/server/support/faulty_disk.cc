#include "tests/server/support/faulty_disk.h"

#include <algorithm>
#include <utility>

#include <sqlite3.h>

namespace secateur::testing {
namespace {

// A file of the real VFS, with some of its methods replaced. `methods` comes first, so that a
// file's pointer to it leads here.
struct Wrapped {
  sqlite3_io_methods methods;
  const sqlite3_io_methods* real;
  const char* path;
};

FaultyDisk* disk = nullptr;
sqlite3_vfs* real_vfs = nullptr;
sqlite3_vfs faulty_vfs;

const Wrapped& Of(sqlite3_file* file) { return *reinterpret_cast<const Wrapped*>(file->pMethods); }

int Read(sqlite3_file* file, void* out, int size, sqlite3_int64 offset) {
  return disk->Step() ? SQLITE_IOERR_READ : Of(file).real->xRead(file, out, size, offset);
}

int Write(sqlite3_file* file, const void* bytes, int size, sqlite3_int64 offset) {
  const std::string_view path = Of(file).path;
  if (std::ranges::any_of(disk->full,
                          [&](const auto& folder) { return path.starts_with(folder); })) {
    return SQLITE_FULL;
  }
  return disk->Step() ? SQLITE_IOERR_WRITE : Of(file).real->xWrite(file, bytes, size, offset);
}

int Truncate(sqlite3_file* file, sqlite3_int64 size) {
  return disk->Step() ? SQLITE_IOERR_TRUNCATE : Of(file).real->xTruncate(file, size);
}

int Sync(sqlite3_file*, int) { return disk->Step() ? SQLITE_IOERR_FSYNC : SQLITE_OK; }

int Close(sqlite3_file* file) {
  const Wrapped* wrapped = &Of(file);
  const int result = wrapped->real->xClose(file);
  delete wrapped;
  return result;
}

int Open(sqlite3_vfs*, const char* path, sqlite3_file* file, int flags, int* out_flags) {
  const int result = real_vfs->xOpen(real_vfs, path, file, flags, out_flags);
  if (result != SQLITE_OK) return result;
  auto* wrapped = new Wrapped{*file->pMethods, file->pMethods, path != nullptr ? path : ""};
  wrapped->methods.xRead = Read;
  wrapped->methods.xWrite = Write;
  wrapped->methods.xTruncate = Truncate;
  wrapped->methods.xSync = Sync;
  wrapped->methods.xClose = Close;
  file->pMethods = &wrapped->methods;
  return SQLITE_OK;
}

}  // namespace

FaultyDisk::FaultyDisk() {
  disk = this;
  real_vfs = sqlite3_vfs_find(nullptr);
  faulty_vfs = *real_vfs;
  faulty_vfs.zName = "faulty";
  faulty_vfs.xOpen = Open;
  sqlite3_vfs_register(&faulty_vfs, /*makeDflt=*/1);
}

FaultyDisk::~FaultyDisk() {
  sqlite3_vfs_unregister(&faulty_vfs);
  sqlite3_vfs_register(real_vfs, /*makeDflt=*/1);
  disk = nullptr;
}

void FaultyDisk::FailAt(int64_t step, bool lasting) {
  countdown_ = step;
  lasting_ = lasting;
  failed_ = false;
}

bool FaultyDisk::Mend() {
  countdown_ = 0;
  return std::exchange(failed_, false);
}

bool FaultyDisk::Step() {
  const bool due = countdown_ == 1;
  if (countdown_ > 0) --countdown_;
  if (due) return failed_ = true;
  return failed_ && lasting_;
}

}  // namespace secateur::testing
