#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <absl/time/time.h>

#include "agent/accounting/books.h"
#include "agent/exchange/courier.h"
#include "agent/pipeline/pipeline.h"
#include "demo/standin/client.h"
#include "demo/standin/provider.h"

namespace secateur::testing {

// One host and its provider on a simulated clock, in one thread: the agent's real pipeline, books
// and keep-warm, with no sockets and no disk. Until it is configured, requests pass no agent.
class SimulatedHost : private agent::RecordSink, private agent::Courier {
 public:
  // The first of a month, at 09:00 UTC.
  static absl::Time Start();

  // The provider gets this host's clock.
  explicit SimulatedHost(standin::Options options = {});

  // `list` is a ToolList in protobuf's text format. With a limit, the host consents to keep-warm.
  void SetList(const std::string& list, double daily_limit_dollars = 0);
  void Configure(agent::Settings settings);
  const agent::Settings& settings() const { return settings_; }
  // Keeps only what the agent stores.
  void Restart();

  // To api.anthropic.com, unless the request has a Host header.
  standin::Response Send(standin::Request request, standin::Receipt* receipt = nullptr);
  standin::Transport transport() {
    return [this](const standin::Request& request) { return Send(request); };
  }

  absl::Time now() const { return now_; }
  // Pings are sent as they fall due.
  void Wait(absl::Duration duration);
  // The agent does not run meanwhile, as on a laptop whose lid is shut.
  void Sleep(absl::Duration duration) { now_ += duration; }

  standin::Provider& provider() { return provider_; }
  int64_t BillMicros() const { return provider_.GetBill().Micros(); }
  // The ledger's rows of one lever or cause, or all of them.
  v1::Counts Booked(std::string_view lever_or_cause = "");
  // All that the agent has reported.
  const v1::Report& report();
  agent::Totals totals() { return books_->ReadTotals(); }
  // The rows of the last request or ping.
  v1::Events LastEvents() const { return books_->timeline().Read(0, 1); }

  // Sent with each ping, to make the provider answer it in some way.
  standin::Headers ping_headers;

 private:
  bool WantsSample(const std::string& /*requested_model*/) override { return true; }
  void Book(agent::RequestRecord record) override { books_->Book(record); }
  agent::CacheState* cache() override { return &books_->cache(); }
  absl::StatusOr<agent::OwnAnswer> Send(const agent::RequestHead& head, std::string_view body,
                                        std::chrono::milliseconds timeout) override;

  absl::Time now_ = Start();
  standin::Provider provider_;
  agent::Settings settings_;
  agent::PinBook pins_;
  v1::AccountState state_;
  std::map<std::string, std::string> memories_;
  v1::Report report_;
  std::unique_ptr<agent::Books> books_;
  std::unique_ptr<agent::Pipeline> pipeline_;
};

}  // namespace secateur::testing
