#pragma once

#include <string>
#include <string_view>

#include <absl/functional/function_ref.h>

namespace secateur::agent {

// Finds the data of each server-sent event in a stream that is cut at any byte. It copies only what
// has to wait for the next piece.
class SseSplitter {
 public:
  using Visit = absl::FunctionRef<void(std::string_view data)>;

  // An event of more than `max_event_bytes` is skipped.
  explicit SseSplitter(size_t max_event_bytes) : max_event_bytes_(max_event_bytes) {}

  void Feed(std::string_view bytes, Visit visit);
  // Some servers end without the last blank line.
  void Finish(Visit visit) { Feed("\n\n\n", visit); }

  size_t held_bytes() const { return line_.size() + held_.size(); }

 private:
  void TakeLine(std::string_view line, Visit visit);
  // Adds to `buffer`, or gives the event up.
  void Hold(std::string& buffer, std::string_view bytes);

  const size_t max_event_bytes_;
  std::string line_;
  bool mid_line_ = false;
  bool after_cr_ = false;
  // The event's data so far: in `held_`, or else still in the bytes being fed.
  std::string held_;
  std::string_view borrowed_;
  bool too_large_ = false;
};

}  // namespace secateur::agent
