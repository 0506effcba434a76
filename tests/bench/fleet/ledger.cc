#include <algorithm>
#include <filesystem>

#include <absl/time/clock.h>
#include <fmt/core.h>

#include "common/base/hash.h"
#include "common/sql/sqlite/sqlite.h"
#include "secateur/v1/admin_hosts.pb.h"
#include "secateur/v1/admin_usage.pb.h"
#include "tests/bench/fleet/crowd.h"
#include "tests/bench/gauges/gauges.h"
#include "tests/support/proto.h"

namespace secateur::bench {
namespace {

// A busy host works ten hours of every day, and in each minute of them has five kinds of traffic.
constexpr int kBusyHours = 10;
constexpr int kKinds = 5;
constexpr int kTools = 40;
constexpr int kDays = 30;
constexpr int64_t kEndless = int64_t{1} << 40;
constexpr int kRepeats = 5;

int64_t Now() { return absl::ToUnixSeconds(absl::Now()); }

v1::Report BusyMinute(int host, int64_t time, bool with_evidence) {
  v1::Report report;
  const int64_t minute = time / 60 * 60;
  for (int kind = 0; kind < kKinds; ++kind) {
    const auto luck = static_cast<int64_t>(Mix(Mix(host, time), kind) % 1000);
    v1::LedgerRow& row = *report.add_rows();
    row.set_minute(minute);
    v1::LedgerKey& key = *row.mutable_key();
    key.set_endpoint("api.anthropic.com");
    key.set_model(fmt::format("claude-model-{}", (host + kind) % 8));
    key.set_client(host % 7 < 5 ? "claude-code" : "codex");
    key.set_list("laptops");
    key.set_revision(3);
    v1::Counts& counts = *row.mutable_counts();
    counts.set_requests(1 + luck % 4);
    counts.set_pruned_requests(counts.requests());
    counts.set_priced_requests(counts.requests());
    counts.set_input_tokens(luck);
    counts.set_cache_read_tokens(300 * luck);
    counts.set_cache_write_tokens(9 * luck);
    counts.set_output_tokens(3 * luck);
    counts.set_cost_micros(400 * luck);
    counts.set_avoided_micros(31 * luck);
  }
  if (!with_evidence) return report;
  for (int tool = 0; tool < kTools; ++tool) {
    v1::ToolRow& row = *report.add_tools();
    row.set_day(time / 86400 * 86400);
    row.set_client("claude-code");
    row.set_tool(fmt::format("mcp__server__some_tool_{}", tool));
    row.set_bytes(2000);
    row.set_tokens(500);
    row.set_cost_micros(150);
  }
  v1::RevisionRow& revision = *report.add_revisions();
  revision.set_minute(minute);
  revision.set_list("laptops");
  revision.set_conversations(1);
  return report;
}

// The start of a host's `index`th busy hour of the month. Hosts work in three time zones.
int64_t BusyHour(int64_t today, int host, int64_t index) {
  return today - (kDays - index / kBusyHours) * 86400 + (host % 3 * 7 + index % kBusyHours) * 3600;
}

v1::UsageAnswer Ask(const Stage& stage, const std::string& query) {
  const auto request = testing::FromText<v1::GetUsageRequest>("query {" + query + "}");
  return Must(stage.admin->Call<v1::GetUsageResponse>(request)).answer();
}

void Drain(const Crowd& crowd) {
  while (!crowd.fed()) absl::SleepFor(absl::Milliseconds(20));
}

// Feeds the crowd until it has had all, or for `limit`.
void Rate(const char* what, Stage& stage, Crowd& crowd, Crowd::Diet diet, absl::Duration limit) {
  const int64_t rows = crowd.rows;
  const int64_t uploads = crowd.uploads;
  const double cpu = CpuMicros(stage.server->process());
  const absl::Time start = absl::Now();
  crowd.Feed(std::move(diet));
  while (!crowd.fed() && absl::Now() - start < limit) absl::SleepFor(absl::Milliseconds(20));
  crowd.StopFeeding();
  const double seconds = SecondsSince(start);
  fmt::print("  {:<42}{:8.0f} rows/s, {:5.0f} uploads/s, {:3.0f}% of the core\n", what,
             static_cast<double>(crowd.rows - rows) / seconds,
             static_cast<double>(crowd.uploads - uploads) / seconds,
             (CpuMicros(stage.server->process()) - cpu) / seconds / 1e4);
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

// So that `labels: now` differs from `then` for every host.
void Relabel(const Stage& stage, int hosts) {
  v1::LabelHostsRequest request;
  for (int i = 0; i < hosts; ++i) {
    v1::LabelAssignment& assignment = *request.add_assignments();
    assignment.set_host(fmt::format("host{}", i));
    (*assignment.mutable_labels())["team"] = fmt::format("t{}", (i / 3 + 1) % 40);
  }
  Must(stage.admin->Call<v1::LabelHostsResponse>(request));
}

}  // namespace

void MeasureLedger(int hosts) {
  fmt::print("{} busy hosts\n", hosts);
  Stage stage;
  Crowd crowd(stage, hosts);
  crowd.Connect();
  // One minute of each busy hour: the hour and day rows are a full month's, the minute rows a 60th.
  const int64_t today = Now() / 86400 * 86400;
  Rate("a month's backlog, each row in its own hour", stage, crowd,
       {[today](int host, int64_t i) { return BusyMinute(host, BusyHour(today, host, i), false); },
        kDays * kBusyHours, 50},
       absl::Minutes(10));
  const auto live = [](bool with_evidence) {
    return [=](int host, int64_t) { return BusyMinute(host, Now(), with_evidence); };
  };
  Rate("live, 5 batches an upload", stage, crowd, {live(false), kEndless, 5}, absl::Seconds(4));
  Rate("the same, with 40 tools' evidence in each", stage, crowd, {live(true), kEndless, 5},
       absl::Seconds(4));

  Relabel(stage, hosts);
  fmt::print("30-day queries, while each host uploads every 5 s (median of {}):\n", kRepeats);
  crowd.Feed({live(true), kEndless, 1, absl::Seconds(5)});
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
           "group: 'label:team' labels: 'now'",
           "group: 'model' hosts: 'env!=e1' labels: 'now'",
           "group: 'label:team' labels: 'now' resolution: 'day' tz: 'Europe/Berlin'",
           "group: 'label:team' labels: 'now' resolution: 'hour'",
       }) {
    TimeQuery(stage, query);
  }
  crowd.StopFeeding();
  for (const char* group : {"", "host"}) {
    if (Ask(stage, fmt::format("window: '40d' group: '{}'", group)).totals().cost_micros() !=
        crowd.micros) {
      throw std::runtime_error("the ledger differs from what was sent");
    }
  }
  fmt::print("The ledger equals the {} rows sent, to the micro.\n", crowd.rows.load());
}

void MeasureDisk() {
  constexpr int kHosts = 360;
  Stage stage;
  Crowd crowd(stage, kHosts);
  // A clean stop folds the WAL into the file.
  const auto bytes = [&] {
    stage.server->Stop();
    return static_cast<double>(std::filesystem::file_size(stage.home.Path("server/server.db")));
  };
  const double empty = bytes();
  stage.server->Start();
  crowd.Connect();
  const int64_t yesterday = Now() / 86400 * 86400 - 86400;
  crowd.Feed(
      {[yesterday](int host, int64_t i) { return BusyMinute(host, yesterday + 60 * i, true); },
       kBusyHours * 60, 10});
  Drain(crowd);
  const double full = bytes();
  fmt::print("Disk for a busy host-day: {:.0f} bytes, of which\n", (full - empty) / kHosts);
  const absl::Status read =
      sql::OpenSqlite(stage.home.Path("server/server.db"))->Read([](auto& db) {
        return db.Query(
            "SELECT CASE scope WHEN 0 THEN 'host' ELSE 'label set' END || ', ' || grain || ' s "
            "rows', "
            "SUM(LENGTH(totals) + LENGTH(cells)) FROM ledger GROUP BY scope, grain "
            "UNION ALL SELECT 'tool evidence', SUM(LENGTH(body)) FROM tool_evidence "
            "UNION ALL SELECT 'revision evidence', SUM(LENGTH(body)) FROM revision_evidence",
            {}, [](const sql::Row& row) {
              fmt::print("  {:8} {}\n", row.Int(1) / kHosts, row.View(0));
            });
      });
  if (!read.ok()) throw std::runtime_error(read.ToString());
}

}  // namespace secateur::bench
