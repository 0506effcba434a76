#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include <absl/time/time.h>
#include <sys/types.h>

#include "agent/runtime/sources.h"

namespace secateur::agent {

// An agent's configuration as it changes: it reads the host's files, takes the fleet's config, and
// passes on each good result. Thread-safe; calls block on disk.
class Configuration {
 public:
  static constexpr absl::Duration kSettling = absl::Milliseconds(200);

  struct Snapshot {
    Sources sources;
    Upstreams upstreams;
    // Why the file's last change was refused.
    std::string file_error;
  };
  // Called under the lock, so in order.
  using Apply = std::function<void(const Snapshot&, Settings)>;

  // With no `file`, config.yaml in the folder is used whenever it exists.
  Configuration(std::string data_folder, const std::string& file, Sources sources, Apply apply);

  // For the start. A bad file is fatal, unless an agent has served from a good one at that path.
  absl::Status Load();
  // Whether Load found that one had.
  bool has_served() const { return has_served_; }
  // From now on each good file is also copied into the data folder, for the next Load.
  void NoteServing();
  // Takes up a change once the file has read the same for `settling`, since an editor may be
  // half-way through saving it. After a bad change the last good file stays in force. True if a
  // change waits for that.
  bool Poll(absl::Duration settling = kSettling);
  // Where a change may show.
  std::vector<std::string> Folders() const;

  absl::Status SetFleet(const v1::Config& config);
  // As in keeps.h.
  absl::Status SetKeep(const std::string& tool, absl::Duration span);
  // As SetLocalHalt.
  absl::Status SetHalt(v1::Halt halt, std::optional<uid_t> user);

  const std::string& file() const { return file_; }
  Snapshot snapshot() const;

 private:
  absl::StatusOr<std::string> ReadText() const;
  absl::Status TakeFile(const absl::StatusOr<std::string>& text);
  // Returns whether they have changed, as they do when one ends.
  bool TakeKeeps();
  bool TakeVerifications();
  void Publish();
  std::string LastGoodHeading() const;
  void SaveLastGood() const;

  const std::string data_folder_;
  const std::string file_;
  const bool file_is_optional_;
  const Apply apply_;

  mutable std::mutex mutex_;
  Snapshot now_;
  absl::StatusOr<std::string> taken_text_;
  absl::StatusOr<std::string> polled_text_;
  absl::Time changed_at_;
  std::string good_text_;
  bool has_served_ = false;
  bool serving_ = false;
  // Kept apart from the pins, since it is what stands in for lost ones.
  v1::Policy recent_;
};

}  // namespace secateur::agent
