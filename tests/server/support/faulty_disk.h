#pragma once

#include <cstdint>
#include <set>
#include <string>

namespace secateur::testing {

// While it lives, SQLite databases that are opened do their I/O through it, and skip real syncs.
// For one thread, and it must outlive those databases.
class FaultyDisk {
 public:
  FaultyDisk();
  FaultyDisk(const FaultyDisk&) = delete;
  FaultyDisk& operator=(const FaultyDisk&) = delete;
  ~FaultyDisk();

  // Fails the `step`th read, write, sync or truncation from now, and if `lasting` all later ones.
  void FailAt(int64_t step, bool lasting);
  // Ends that, and returns whether the step was reached.
  bool Mend();

  // Writes under these paths find the disk full.
  std::set<std::string> full;

  // For the VFS: whether this step is to fail.
  bool Step();

 private:
  int64_t countdown_ = 0;
  bool lasting_ = false;
  bool failed_ = false;
};

}  // namespace secateur::testing
