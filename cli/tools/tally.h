#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include <absl/container/flat_hash_map.h>
#include <absl/time/time.h>

namespace secateur::scan {

// What a client's transcripts show, within a window.
class Tally {
 public:
  explicit Tally(absl::Time since);
  Tally(Tally&&) = default;
  Tally& operator=(Tally&&) = default;

  // `time` is RFC 3339. One that cannot be read is inside the window, which is the cautious side.
  bool InWindow(std::string_view time) const;
  absl::Time since() const { return since_; }

  // A call counts once for its id, however many transcripts repeat it. One without an id always
  // counts.
  void AddCall(std::string_view id, const std::string& tool);
  // `definition` is empty for a tool that was only offered on demand.
  void AddOffer(const std::string& tool, std::string_view definition);
  // For text that may call tools in a way that cannot be read: notes the optional tools that it
  // names.
  void AddMentions(std::string_view text);
  // Adds what other transcripts show of the same window.
  void Merge(const Tally& other);

  const std::map<std::string, int64_t>& calls() const { return calls_; }
  const std::map<std::string, std::string>& offered() const { return offered_; }
  const std::set<std::string>& mentioned() const { return mentioned_; }
  int64_t CallCount() const;

  int64_t files = 0;
  int64_t bytes = 0;
  // Whole lines that look like calls but are not JSON, and a file that has one.
  int64_t damaged_lines = 0;
  std::string damaged_file;
  // Files that may hold calls in a form that cannot be read.
  std::set<std::string> unknown_files;

 private:
  absl::Time since_;
  std::string since_in_utc_;
  // The tool is a key of `calls_`.
  absl::flat_hash_map<uint64_t, const std::string*> tools_by_call_;
  std::map<std::string, int64_t> calls_;
  std::map<std::string, std::string> offered_;
  std::set<std::string> mentioned_;
};

}  // namespace secateur::scan
