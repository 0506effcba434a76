#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/connect/client.h"

namespace secateur::connect {

// In each line that is appended to a shell's file.
inline constexpr char kLineMark[] = "# secateur connect";

// One thing that `connect` has done to a file. It holds URLs and paths, and nothing else of the
// file.
struct Change {
  enum class Kind {
    kSetting,
    // A setting that was taken out.
    kRemoval,
    // Text at the end of a file.
    kAppended,
    // A whole program.
    kLauncher,
  };
  Kind kind = Kind::kSetting;
  std::string file;
  Key key;
  std::string written;
  // What the file said, if anything; and the base URL that the client used, wherever that was set.
  std::optional<std::string> replaced;
  std::string effective;
  size_t tables_before = 0;
  bool made_file = false;
};

// The changes to one client that have not been undone, oldest first.
//
// Changes are made and taken back in a Place's assumed files, and only Commit touches the disk. So
// connecting again starts from the user's own settings, whatever an earlier version wrote over
// them, and a failure half-way through the planning changes nothing.
struct Journal {
  static absl::StatusOr<Journal> Load(const Place& place, const Client& client);

  // Each makes a change in `place`, and adds it.
  absl::Status Set(const Setting& setting, Place& place);
  absl::Status Remove(const std::string& path, const Key& key, Place& place);
  absl::Status Append(const std::string& path, const std::string& line, Place& place);
  void AddLauncher(const std::string& path, const std::string& script, Place& place);

  // `place` without the changes, but for those that the user has changed since. These are added to
  // `outlived`, if that is given.
  absl::StatusOr<Place> Undone(Place place, std::vector<Change>* outlived = nullptr) const;

  // `route` of an undone place, with the gateway that a variable gave when it was connected, unless
  // one gives another now.
  Route WithCarriedGateway(Route route) const;
  bool Changed(const Route& route) const;
  // Null if it has none.
  const Change* Launcher() const;

  // Writes the assumed files of `place`, and this journal over `earlier`. At every moment the
  // journal on disk can undo what is there.
  absl::Status Commit(const Place& place, const Journal& earlier) const;

  std::string file;
  std::vector<Change> changes;
};

}  // namespace secateur::connect
