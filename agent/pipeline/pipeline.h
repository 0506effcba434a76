#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "agent/conversation/pin_book.h"
#include "agent/exchange/exchange.h"
#include "agent/pipeline/background.h"
#include "agent/pipeline/census.h"
#include "agent/pipeline/planner.h"
#include "agent/pipeline/record.h"
#include "agent/pipeline/rulebook.h"
#include "agent/pipeline/short_memory.h"
#include "common/base/clock.h"

namespace secateur::agent {

// What the requests of one agent share.
struct PipelineState {
  PinBook& pins;
  RecordSink& sink;
  Clock clock;
  Planner planner;
  Census census;
  ShortMemory memory;
  std::atomic<uint64_t> requests = 0;
  // What their meters hold.
  std::atomic<size_t> metered_bytes = 0;
  BackgroundResponses background{sink, clock, metered_bytes};
};

// Prunes and meters the requests that a proxy shows it. It does no I/O. Thread-safe.
class Pipeline : public Interceptor {
 public:
  // `pins` and `sink` are borrowed. It edits nothing until it is configured.
  Pipeline(PinBook& pins, RecordSink& sink, Clock clock);

  // For the requests that begin from now on.
  void Configure(Settings settings);
  std::shared_ptr<const Rulebook> rulebook() const;
  const Census& census() const { return shared_.census; }

  std::unique_ptr<Exchange> Begin(const RequestHead& head) override;
  bool ReadsWebSocket(const RequestHead& head) const override;
  std::string ErrorBody(const RequestHead& head, int status,
                        std::string_view message) const override;

 private:
  PipelineState shared_;
  mutable std::mutex mutex_;
  std::shared_ptr<const Rulebook> rulebook_;
};

}  // namespace secateur::agent
