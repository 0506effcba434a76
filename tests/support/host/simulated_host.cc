#include "tests/support/host/simulated_host.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "agent/accounting/pings.h"
#include "common/ledger/counts.h"
#include "tests/support/proto.h"
#include "tests/support/rig/rig.h"

namespace secateur::testing {
namespace {

standin::Options WithClock(standin::Options options, Clock clock) {
  options.clock = std::move(clock);
  return options;
}

}  // namespace

absl::Time SimulatedHost::Start() {
  return absl::FromCivil(absl::CivilHour(2027, 3, 1, 9), absl::UTCTimeZone());
}

SimulatedHost::SimulatedHost(standin::Options options)
    : provider_(WithClock(std::move(options), [this] { return now_; })) {}

void SimulatedHost::SetList(const std::string& list, double daily_limit_dollars) {
  agent::Settings settings = settings_;
  auto& lists = *settings.policy.mutable_current()->mutable_lists();
  const int64_t revision = lists.empty() ? 1 : lists[0].revision() + 1;
  lists.Clear();
  v1::ToolList& added = *lists.Add() = FromText<v1::ToolList>(list);
  added.set_name("default");
  added.set_revision(revision);
  settings.keep_warm.daily_limit_micros = std::llround(daily_limit_dollars * 1e6);
  Configure(std::move(settings));
}

void SimulatedHost::Configure(agent::Settings settings) {
  settings_ = std::move(settings);
  if (pipeline_ == nullptr) Restart();
  pipeline_->Configure(settings_);
}

void SimulatedHost::Restart() {
  if (books_ != nullptr) report();
  books_ = std::make_unique<agent::Books>(state_, [this](const std::string& id) {
    v1::ConversationMemory memory;
    if (!memory.ParseFromString(memories_[id])) memory.Clear();
    return memory;
  });
  agent::RecordSink& sink = *this;
  pipeline_ = std::make_unique<agent::Pipeline>(pins_, sink, [this] { return now_; });
  pipeline_->Configure(settings_);
}

standin::Response SimulatedHost::Send(standin::Request request, standin::Receipt* receipt) {
  if (pipeline_ == nullptr) return provider_.Handle(request, receipt);
  request.headers.emplace_back("host", "api.anthropic.com");
  return Relay(*pipeline_, provider_, request, receipt);
}

absl::StatusOr<agent::OwnAnswer> SimulatedHost::Send(const agent::RequestHead& head,
                                                     std::string_view body,
                                                     std::chrono::milliseconds /*timeout*/) {
  standin::Request request{std::string(head.path).append(head.query), std::string(body),
                           ping_headers};
  for (const agent::Header& header : head.headers)
    request.headers.emplace_back(header.name, header.value);
  const standin::Response response = provider_.Handle(request);
  return agent::OwnAnswer{response.status, response.headers, response.Body()};
}

void SimulatedHost::Wait(absl::Duration duration) {
  const absl::Time end = now_ + duration;
  while (books_ != nullptr && books_->NextPingDue() <= end) {
    now_ = std::max(now_, books_->NextPingDue());
    while (const std::optional<agent::Ping> ping = books_->TakePing(now_)) {
      books_->BookPing(*ping, agent::SendPing(*ping, *this));
    }
  }
  now_ = end;
}

const v1::Report& SimulatedHost::report() {
  agent::Changes changes = books_->TakeChanges(true);
  report_.MergeFrom(changes.report);
  state_ = std::move(changes.state);
  for (agent::SessionChange& change : changes.sessions)
    memories_[change.id] = std::move(change.memory);
  return report_;
}

v1::Counts SimulatedHost::Booked(std::string_view lever_or_cause) {
  v1::Counts sum;
  for (const v1::LedgerRow& row : report().rows()) {
    if (lever_or_cause.empty() || row.key().lever() == lever_or_cause ||
        row.key().cause() == lever_or_cause) {
      ledger::Add(row.counts(), sum);
    }
  }
  return sum;
}

}  // namespace secateur::testing
