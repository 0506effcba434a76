#pragma once

#include <map>
#include <memory>

#include "tests/support/rig/rig.h"

namespace secateur::simulation {

// One agent's pipeline and pins, with a disk that holds only what has been flushed.
class Host {
 public:
  Host(bool pool, Clock clock);

  void Configure(const v1::Policy& policy);
  standin::Response Relay(standin::Provider& provider, const standin::Request& request,
                          standin::Receipt& receipt);
  const agent::RequestRecord& record() const { return sink_.record; }

  void Flush();
  // kill -9, and a restart from the disk.
  void Kill();
  void DeletePinStore();

 private:
  const Clock clock_;
  agent::Settings settings_;
  std::map<int64_t, agent::PinBook::Change> disk_;
  testing::LastRecord sink_;
  std::unique_ptr<agent::PinBook> pins_;
  std::unique_ptr<agent::Pipeline> pipeline_;
};

}  // namespace secateur::simulation
