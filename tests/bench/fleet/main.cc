#include <csignal>
#include <set>
#include <span>

#include <absl/synchronization/mutex.h>
#include <fmt/format.h>

#include "common/base/text.h"
#include "common/http/socket.h"
#include "tests/bench/fleet/stage.h"

int main(int argc, char** argv) try {
  using namespace secateur;
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  std::signal(SIGPIPE, SIG_IGN);
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  http::AllowAllDescriptors();

  std::set<std::string> engines;
  std::set<std::string> parts;
  std::string agents = "1000,10000";
  int hosts = 2000;
  for (const std::string word : std::span(argv + 1, argc - 1)) {
    const std::string value = word.substr(word.find('=') + 1);
    if (word.starts_with("--agents=")) {
      agents = value;
    } else if (word.starts_with("--hosts=")) {
      hosts = std::stoi(value);
    } else if (word == "sqlite" || word == "postgres") {
      engines.insert(word);
    } else if (word == "streams" || word == "uploads" || word == "ledger" || word == "callers" ||
               word == "disk" || word == "commands" || word == "tools" || word == "gates") {
      parts.insert(word);
    } else {
      throw std::invalid_argument(
          "usage: [sqlite] [postgres] [streams] [uploads] [ledger] [callers] [disk] [commands] "
          "[tools] [gates] [--agents=N,N] [--hosts=N]");
    }
  }
  const auto wanted = [&](const char* part) { return parts.empty() || parts.contains(part); };
  for (const auto& [name, engine] :
       {std::pair("sqlite", sql::Engine::kSqlite), {"postgres", sql::Engine::kPostgres}}) {
    if (!engines.empty() && !engines.contains(name)) continue;
    fmt::print("== {} ==\n", name);
    for (const std::string& size : SplitList(agents)) {
      if (wanted("streams")) bench::MeasureStreams(engine, std::stoi(size));
      if (wanted("commands")) bench::MeasureCommands(engine, std::stoi(size));
      if (wanted("tools")) bench::MeasureTools(engine, std::stoi(size));
    }
    if (wanted("uploads")) bench::MeasureUploads(engine, hosts);
    if (wanted("ledger")) bench::MeasureLedger(engine, hosts);
    if (wanted("callers")) bench::MeasureCallers(engine, hosts);
    if (wanted("gates")) bench::MeasureGates(engine, 100'000);
    if (wanted("disk")) bench::MeasureDisk(engine);
  }
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
