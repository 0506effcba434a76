#pragma once

#include <memory>
#include <optional>
#include <string>

#include "common/sql/database.h"
#include "tests/bench/crowd/crowd.h"
#include "tests/support/postgres/postgres.h"

namespace secateur::bench {

// CPU time in microseconds.
struct Effort {
  double server = 0;
  double postgres = 0;

  // Such as "40 us + 90 in PostgreSQL", for each of `count` things done since `before`.
  std::string Each(const Effort& before, int64_t count) const;
};

// `secateur server` on the last core, with this process on the first. PostgreSQL, which syncs its
// commits and has its default settings, may use both.
struct Stage {
  explicit Stage(sql::Engine engine);
  void Restart();

  std::unique_ptr<Crowd> Enrol(int agents) const;
  Effort EffortSoFar() const;
  std::unique_ptr<sql::Database> OpenDatabase() const;

  std::optional<testing::Postgres> postgres;
  std::string database_url;
  testing::Home home;
  std::unique_ptr<testing::ServerProcess> server;
  std::unique_ptr<rpc::Client> admin;
};

int64_t Now();
void Drain(const Crowd& crowd);

// `query` is a UsageQuery in text format. TimeQuery asks it of the last 30 days, and prints the
// time.
v1::UsageAnswer Ask(const Stage& stage, const std::string& query);
void TimeQuery(const Stage& stage, const std::string& query);

// The parts of the benchmark. Each prints its figures.
void MeasureStreams(sql::Engine engine, int agents);
void MeasureUploads(sql::Engine engine, int hosts);
void MeasureLedger(sql::Engine engine, int hosts);
void MeasureCallers(sql::Engine engine, int hosts);
void MeasureDisk(sql::Engine engine);
void MeasureCommands(sql::Engine engine, int hosts);
void MeasureTools(sql::Engine engine, int hosts);
void MeasureGates(sql::Engine engine, int hosts);

}  // namespace secateur::bench
