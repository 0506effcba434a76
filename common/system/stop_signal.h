#pragma once

#include <array>

namespace secateur {

// Ends another thread's poll(2): its descriptor is readable from Raise on.
class StopSignal {
 public:
  StopSignal();
  StopSignal(const StopSignal&) = delete;
  StopSignal& operator=(const StopSignal&) = delete;
  ~StopSignal();

  // False, with errno set, if the process had no descriptors left.
  bool ok() const { return pair_[0] >= 0; }
  int descriptor() const { return pair_[0]; }
  void Raise() const;

 private:
  std::array<int, 2> pair_{-1, -1};
};

}  // namespace secateur
