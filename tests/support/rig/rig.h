#pragma once

#include <memory>
#include <string>
#include <vector>

#include "agent/pipeline/pipeline.h"
#include "demo/standin/provider.h"

namespace secateur::testing {

// Takes a request through an interceptor to the provider and back, as the proxy would, with no
// sockets between them. `receipt` is that of the last attempt.
standin::Response Relay(agent::Interceptor& interceptor, standin::Provider& provider,
                        const standin::Request& request, standin::Receipt* receipt = nullptr);

// Keeps the newest record.
class LastRecord : public agent::RecordSink {
 public:
  bool WantsSample(const std::string&) override { return false; }
  void Book(agent::RequestRecord booked) override {
    record = std::move(booked);
    ++count;
  }

  agent::RequestRecord record;
  int count = 0;
};

}  // namespace secateur::testing
