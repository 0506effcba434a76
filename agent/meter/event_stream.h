#pragma once

#include <string>
#include <string_view>

#include <absl/functional/function_ref.h>

namespace secateur::agent {

// Finds the frames of an AWS event stream that is cut at any byte. Checksums are the client's to
// verify.
class EventStreamSplitter {
 public:
  using Visit = absl::FunctionRef<void(std::string_view payload, bool is_error)>;

  // Nothing is found from a frame on that is malformed or above `max_frame_bytes`.
  explicit EventStreamSplitter(size_t max_frame_bytes) : max_frame_bytes_(max_frame_bytes) {}

  void Feed(std::string_view bytes, Visit visit);

  size_t held_bytes() const { return held_.size(); }

 private:
  // Returns the rest, which is less than a frame.
  std::string_view TakeFrames(std::string_view bytes, Visit visit);

  const size_t max_frame_bytes_;
  std::string held_;
  bool lost_ = false;
};

}  // namespace secateur::agent
