#include <thread>

#include "tests/bench/proxy/parts.h"
#include "tests/bench/proxy/samples.h"

namespace secateur::bench {

void CompareAfterPause(const Settings& settings) {
  constexpr std::chrono::milliseconds kRoundTrip{40};
  Stage stage(Tls::kBothSides, kRoundTrip);
  const Contender agent = stage.StartAgent();
  Workload workload(Apis()[0], 50'000, /*seed=*/1);
  Caller direct(stage.Direct());
  Caller proxied(agent.target);
  fmt::print(
      "\nOne request on an open connection, {} ms from the provider (milliseconds)\n\n"
      "| After | Direct | Through the agent |\n|---|---|---|\n",
      kRoundTrip.count());
  const auto measure = [&](const std::string& after) {
    const double warm = direct.RoundTrip(workload.Next());
    const double ours = proxied.RoundTrip(workload.Next());
    fmt::print("| {} | {:.1f} | {:.1f} |\n", after, warm / 1000, ours / 1000);
  };
  measure("The agent's start");
  measure("No pause");
  std::this_thread::sleep_for(std::chrono::seconds(settings.pause_seconds));
  measure(fmt::format("{} s", settings.pause_seconds));
  VerifyLedger(agent, 3);
}

}  // namespace secateur::bench
