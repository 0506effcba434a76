#include <fmt/format.h>

#include "tests/bench/fleet/stage.h"

namespace secateur::bench {
namespace {

constexpr int kHosts = 360;
constexpr int kBusyMinutes = 600;

void Ask(const Stage& stage, std::string_view query, sql::Connection::Visit visit) {
  const absl::Status read =
      stage.OpenDatabase()->Read([&](sql::Connection& db) { return db.Query(query, {}, visit); });
  if (!read.ok()) throw std::runtime_error(read.ToString());
}

int64_t Bytes(const Stage& stage) {
  int64_t bytes = 0;
  Ask(stage,
      stage.postgres ? "SELECT pg_database_size(current_database())"
                     : "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size",
      [&](const sql::Row& row) { bytes = row.Int(0); });
  return bytes;
}

}  // namespace

void MeasureDisk(sql::Engine engine) {
  Stage stage(engine);
  const std::unique_ptr<Crowd> crowd = stage.Enrol(kHosts);
  crowd->Connect();
  const int64_t empty = Bytes(stage);
  const int64_t yesterday = Now() / 86400 * 86400 - 86400;
  crowd->Feed(
      {[yesterday](int host, int64_t i) { return BusyMinute(host, yesterday + 60 * i, true); },
       kBusyMinutes, 10});
  Drain(*crowd);
  fmt::print("Disk for a busy host-day: {} bytes, of which\n", (Bytes(stage) - empty) / kHosts);
  Ask(stage,
      "SELECT CASE scope WHEN 0 THEN 'host' ELSE 'label set' END || ', ' || grain || ' s rows', "
      "SUM(LENGTH(totals) + LENGTH(cells) + LENGTH(first_half)) FROM ledger GROUP BY scope, grain "
      "UNION ALL SELECT 'tool evidence', SUM(LENGTH(body)) FROM tool_evidence "
      "UNION ALL SELECT 'revision evidence', SUM(LENGTH(body)) FROM revision_evidence",
      [](const sql::Row& row) { fmt::print("  {:8} {}\n", row.Int(1) / kHosts, row.View(0)); });
}

}  // namespace secateur::bench
