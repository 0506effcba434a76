#include <algorithm>

#include <absl/time/clock.h>
#include <fmt/format.h>

#include "common/base/hash.h"
#include "secateur/v1/admin_hosts.pb.h"
#include "secateur/v1/admin_usage.pb.h"
#include "tests/bench/fleet/stage.h"
#include "tests/support/proto.h"

namespace secateur::bench {
namespace {

// A busy host works ten hours of every day.
constexpr int kBusyHours = 10;
constexpr int kDays = 30;
constexpr int64_t kEndless = int64_t{1} << 40;
constexpr int kRepeats = 5;
constexpr const char* kByTodaysLabels[] = {
    "group: 'label:team' labels: 'now'",
    "group: 'model' hosts: 'env!=e1' labels: 'now'",
    "group: 'label:team' labels: 'now' resolution: 'day' tz: 'Europe/Berlin'",
    "group: 'label:team' labels: 'now' resolution: 'hour'",
};

// A minute in a host's `index`th busy hour of the month. Hosts work in three time zones.
int64_t BusyHour(int64_t today, int host, int64_t index) {
  return today - (kDays - index / kBusyHours) * 86400 + (host % 3 * 7 + index % kBusyHours) * 3600 +
         host / 120 % 2 * 1800;
}

// Feeds the crowd until it has had all, or for `limit`.
void Rate(const char* what, Stage& stage, Crowd& crowd, Crowd::Diet diet, absl::Duration limit) {
  const int64_t rows = crowd.rows;
  const int64_t uploads = crowd.uploads;
  const Effort before = stage.EffortSoFar();
  const absl::Time start = absl::Now();
  crowd.Feed(std::move(diet));
  while (!crowd.fed() && absl::Now() - start < limit) absl::SleepFor(absl::Milliseconds(20));
  crowd.StopFeeding();
  const double seconds = SecondsSince(start);
  fmt::print("  {:<44}{:8.0f} rows/s, {:5.0f} uploads/s, each for {}\n", what,
             static_cast<double>(crowd.rows - rows) / seconds,
             static_cast<double>(crowd.uploads - uploads) / seconds,
             stage.EffortSoFar().Each(before, crowd.uploads - uploads));
}

// So that `labels: now` differs from `then` for that many.
void Relabel(const Stage& stage, int hosts, int (*team_of)(int host)) {
  v1::LabelHostsRequest request;
  for (int i = 0; i < hosts; ++i) {
    v1::LabelAssignment& assignment = *request.add_assignments();
    assignment.set_host(fmt::format("host{}", i));
    (*assignment.mutable_labels())["team"] = fmt::format("t{}", team_of(i) % 40);
  }
  Must(stage.admin->Call<v1::LabelHostsResponse>(request));
}

// Hosts that had the same labels stay together, or part.
int NextTeam(int host) { return host / 3 + 1; }
int RandomTeam(int host) { return static_cast<int>(Mix(host, 1) % 1000); }

Crowd::MakeReport Live(bool with_evidence) {
  return [=](int host, int64_t) { return BusyMinute(host, Now(), with_evidence); };
}

void ExpectAllBooked(const Stage& stage, const Crowd& crowd) {
  for (const char* group : {"", "host"}) {
    if (Ask(stage, fmt::format("window: '40d' group: '{}'", group)).totals().cost_micros() !=
        crowd.micros) {
      throw std::runtime_error("the ledger differs from what was sent");
    }
  }
  fmt::print("The ledger equals the {} rows sent, to the micro.\n", crowd.rows.load());
}

}  // namespace

v1::UsageAnswer Ask(const Stage& stage, const std::string& query) {
  const auto request = testing::FromText<v1::GetUsageRequest>("query {" + query + "}");
  return std::move(*Must(stage.admin->Call<v1::GetUsageResponse>(request)).mutable_answer());
}

void TimeQuery(const Stage& stage, const std::string& query) {
  std::vector<double> times;
  int buckets = 0;
  for (int i = 0; i < kRepeats; ++i) {
    const absl::Time start = absl::Now();
    buckets = Ask(stage, "window: '30d' " + query).buckets_size();
    times.push_back(SecondsSince(start) * 1000);
  }
  std::ranges::sort(times);
  fmt::print("  {:6.0f} ms ({:4.0f} at worst) {:6} buckets  {}\n", times[kRepeats / 2],
             times.back(), buckets, query);
}

void MeasureUploads(sql::Engine engine, int hosts) {
  fmt::print("Uploads from {} hosts\n", hosts);
  Stage stage(engine);
  const std::unique_ptr<Crowd> crowd = stage.Enrol(hosts);
  crowd->Connect();
  const absl::Duration each = absl::Seconds(4);
  Rate("5 batches an upload", stage, *crowd, {Live(false), kEndless, 5}, each);
  Rate("the same, with 40 tools' evidence in each", stage, *crowd, {Live(true), kEndless, 5}, each);
  Rate("the same, 1 batch an upload", stage, *crowd, {Live(true), kEndless, 1}, each);
  Rate("1 empty batch an upload", stage, *crowd,
       {[](int, int64_t) { return v1::Report(); }, kEndless, 1}, each / 2);
  ExpectAllBooked(stage, *crowd);
}

void MeasureLedger(sql::Engine engine, int hosts) {
  fmt::print("{} busy hosts\n", hosts);
  Stage stage(engine);
  const std::unique_ptr<Crowd> enrolled = stage.Enrol(hosts);
  Crowd& crowd = *enrolled;
  crowd.Connect();
  // One minute of each busy hour: the hour and day rows are a full month's, the minute rows a 60th.
  const int64_t today = Now() / 86400 * 86400;
  Rate("a month's backlog, each row in its own hour", stage, crowd,
       {[today](int host, int64_t i) { return BusyMinute(host, BusyHour(today, host, i), false); },
        kDays * kBusyHours, 50},
       absl::Minutes(10));

  Relabel(stage, hosts / 200, NextTeam);
  fmt::print("30-day queries, while each host uploads every 5 s (median of {}):\n", kRepeats);
  crowd.Feed({Live(true), kEndless, 1, absl::Seconds(5)});
  for (const char* query : {
           "",
           "tz: 'Europe/Berlin'",
           "resolution: 'hour'",
           "group: 'label:team'",
           "group: 'label:team' resolution: 'day' tz: 'Asia/Kolkata'",
           "group: 'model' resolution: 'day' hosts: 'env=e1,team!=t3'",
           "group: 'revision'",
           "group: 'model' resolution: 'hour'",
           "group: 'host'",
           "group: 'host' hosts: 'team=t7' resolution: 'day' tz: 'Europe/Berlin'",
           "group: 'host' resolution: 'day'",
           "hosts: 'host=host7' resolution: 'hour'",
           "group: 'host' resolution: 'day' tz: 'Europe/Berlin'",
           "group: 'host' resolution: 'day' tz: 'Asia/Kolkata'",
           "group: 'model' resolution: 'hour' tz: 'Asia/Kolkata'",
       }) {
    TimeQuery(stage, query);
  }
  fmt::print("By today's labels, of which one host's in 200 has changed:\n");
  for (const char* query : kByTodaysLabels) TimeQuery(stage, query);
  fmt::print("The same, once every host has changed its team:\n");
  Relabel(stage, hosts, NextTeam);
  for (const char* query : kByTodaysLabels) TimeQuery(stage, query);
  fmt::print("The same, once each has gone to a team at random:\n");
  Relabel(stage, hosts, RandomTeam);
  for (const char* query : kByTodaysLabels) TimeQuery(stage, query);
  crowd.StopFeeding();
  ExpectAllBooked(stage, crowd);
}

}  // namespace secateur::bench
