#include "tests/bench/fleet/stage.h"

#include <filesystem>
#include <fstream>
#include <iterator>
#include <sstream>

#include <absl/time/clock.h>
#include <fmt/format.h>
#include <unistd.h>

#include "common/rpc/context_file.h"
#include "common/sql/postgres.h"
#include "common/sql/sqlite.h"
#include "tests/bench/gauges/gauges.h"

namespace secateur::bench {
namespace {

// Of the process, its children, and those that it has had.
double FamilyMicros(pid_t parent) {
  double ticks = 0;
  for (const std::filesystem::path& process : std::filesystem::directory_iterator("/proc")) {
    std::string line;
    if (!std::getline(std::ifstream(process / "stat"), line) || line.find(')') == std::string::npos)
      continue;
    // After the name come the state and the parent, and ten fields on, four times.
    std::istringstream rest(line.substr(line.rfind(')') + 1));
    const std::vector<std::string> fields(std::istream_iterator<std::string>(rest), {});
    if (std::stoi(line) != parent && std::stoi(fields.at(1)) != parent) continue;
    for (int i = 11; i < 15; ++i) ticks += std::stod(fields.at(i));
  }
  return ticks * 1e6 / static_cast<double>(sysconf(_SC_CLK_TCK));
}

}  // namespace

std::string Effort::Each(const Effort& before, int64_t count) const {
  const auto each = [&](double micros) { return micros / static_cast<double>(count); };
  return fmt::format("{:5.0f} us", each(server - before.server)) +
         (postgres > 0 ? fmt::format(" + {:.0f} in PostgreSQL", each(postgres - before.postgres))
                       : "");
}

Stage::Stage(sql::Engine engine) {
  if (engine == sql::Engine::kPostgres) {
    RunOn(Cores::kAll);
    database_url = postgres.emplace(/*durable=*/true).NewDatabase();
    home.environment["SECATEUR_DATABASE"] = database_url;
  }
  RunOn(Cores::kLast);
  server = std::make_unique<testing::ServerProcess>(home);
  RunOn(Cores::kFirst);
  admin = std::make_unique<rpc::Client>(Must(rpc::ReadContextFile(home.Path("server/admin.yaml"))));
}

void Stage::Restart() {
  server->Stop();
  RunOn(Cores::kLast);
  server->Start();
  RunOn(Cores::kFirst);
  admin = std::make_unique<rpc::Client>(admin->endpoint());
}

std::unique_ptr<Crowd> Stage::Enrol(int agents) const {
  return std::make_unique<Crowd>(server->grpc_port.address(), server->JoinFlags().back(), agents);
}

Effort Stage::EffortSoFar() const {
  return {CpuMicros(server->process()), postgres ? FamilyMicros(postgres->pid()) : 0};
}

std::unique_ptr<sql::Database> Stage::OpenDatabase() const {
  return postgres ? Must(sql::OpenPostgres(database_url))
                  : sql::OpenSqlite(home.Path("server/server.db"));
}

int64_t Now() { return absl::ToUnixSeconds(absl::Now()); }

void Drain(const Crowd& crowd) {
  while (!crowd.fed()) absl::SleepFor(absl::Milliseconds(20));
}

}  // namespace secateur::bench
