#include <algorithm>

#include <absl/time/clock.h>
#include <fmt/format.h>

#include "secateur/v1/admin_hosts.pb.h"
#include "secateur/v1/admin_lists.pb.h"
#include "tests/bench/fleet/stage.h"
#include "tests/bench/gauges/gauges.h"

namespace secateur::bench {
namespace {

// By the last, a config carries as many earlier lists as it ever will.
constexpr int kChanges = 7;
constexpr int kToolsOnTheList = 60;
constexpr int kHeartbeatsASecond = 1000;

v1::SummarizeHostsResponse Summary(const Stage& stage) {
  return Must(stage.admin->Call<v1::SummarizeHostsResponse>(v1::SummarizeHostsRequest()));
}

// Seconds from the start of the call until the server says that 99% of hosts run the change.
double Change(const Stage& stage, Crowd& crowd, int agents, int round) {
  v1::SetListRequest request;
  request.mutable_patch()->set_name("laptops");
  for (int i = 0; i < kToolsOnTheList; ++i) {
    request.mutable_patch()->mutable_remove()->add_names(
        fmt::format("mcp__server{}__some_tool_{}", i % 5, i + round));
  }
  crowd.configs_acknowledged = 0;
  const absl::Time start = absl::Now();
  Must(stage.admin->Call<v1::SetListResponse>(request));
  // Asking takes the server's one core, so it is not asked before it can say yes.
  while (crowd.configs_acknowledged < agents * 0.99) absl::SleepFor(absl::Milliseconds(2));
  while (Summary(stage).drifted() > agents / 100) {
  }
  const double seconds = SecondsSince(start);
  while (Summary(stage).drifted() > 0) absl::SleepFor(absl::Milliseconds(50));
  return seconds;
}

}  // namespace

void MeasureStreams(sql::Engine engine, int agents) {
  fmt::print("{} agents\n", agents);
  Stage stage(engine);
  absl::Time start = absl::Now();
  const std::unique_ptr<Crowd> enrolled = stage.Enrol(agents);
  Crowd& crowd = *enrolled;
  fmt::print("  enrolled in                    {:8.1f} s\n", SecondsSince(start));
  start = absl::Now();
  Effort before = stage.EffortSoFar();
  crowd.Connect();
  fmt::print("  connected in                   {:8.1f} s, each for {}\n", SecondsSince(start),
             stage.EffortSoFar().Each(before, agents));

  std::vector<double> times;
  for (int round = 0; round < kChanges; ++round)
    times.push_back(Change(stage, crowd, agents, round));
  std::ranges::sort(times);
  fmt::print(
      "  99% acknowledge a change in    {:8.3f} s (median of {}; {:.3f} to {:.3f}; {} bytes)\n",
      times[kChanges / 2], kChanges, times.front(), times.back(), crowd.config_bytes.load());
  before = stage.EffortSoFar();
  crowd.heartbeats = 0;
  crowd.BeatEvery(absl::Seconds(agents) / kHeartbeatsASecond);
  absl::SleepFor(absl::Seconds(3));
  fmt::print("  a heartbeat, at {} a second, {}\n", kHeartbeatsASecond,
             stage.EffortSoFar().Each(before, crowd.heartbeats));
  crowd.BeatEvery(absl::Seconds(30));
  fmt::print("  the server's peak memory is    {:8.0f} MB\n",
             PeakResidentKb(stage.server->process()) * 1024 / 1e6);

  start = absl::Now();
  crowd.configs_acknowledged = 0;
  stage.Restart();
  while (crowd.configs_acknowledged < agents) absl::SleepFor(absl::Milliseconds(20));
  while (Summary(stage).connected() < agents) absl::SleepFor(absl::Milliseconds(200));
  fmt::print("  all are back after a restart in{:8.1f} s (peak memory {:.0f} MB)\n",
             SecondsSince(start), PeakResidentKb(stage.server->process()) * 1024 / 1e6);
}

}  // namespace secateur::bench
