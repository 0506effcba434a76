#include <future>

#include "tests/bench/proxy/parts.h"
#include "tests/bench/proxy/samples.h"

namespace secateur::bench {
namespace {

using std::chrono::steady_clock;

constexpr int kSoakReadings = 10;
constexpr std::chrono::microseconds kSoakPause{2000};

void MeasureHuge(size_t size) {
  Stage stage(Tls::kNone);
  const Contender agent = stage.StartAgent(Cores::kAll);
  Workload small(Apis()[0], 50'000, /*seed=*/1);
  Workload huge(Apis()[0], size, /*seed=*/2, /*conversations=*/1);
  Caller small_caller(agent.target);
  Caller huge_caller(agent.target);
  small_caller.RoundTrip(small.Next());
  const double idle_kb = ResidentKb(*agent.process);

  Samples beside;
  Samples times;
  int64_t sent = 1;
  for (int round = 0; round < 3; ++round) {
    const Call call = huge.Next();
    auto running = std::async([&] { return huge_caller.RoundTrip(call); });
    while (running.wait_for(std::chrono::microseconds(200)) != std::future_status::ready) {
      beside.push_back(small_caller.RoundTrip(small.Next()));
    }
    times.push_back(running.get() / 1000);
    ++sent;
  }
  VerifyLedger(agent, sent + std::ssize(beside));
  fmt::print(
      "| {} MB | {:.0f} ms ({:.0f}-{:.0f}) | {:.2f}x | {:.0f} MB | {} | {:.2f} ms | {:.2f} ms |\n",
      size / 1'000'000, Median(times), Quantile(times, 0), Quantile(times, 1),
      (PeakResidentKb(*agent.process) - idle_kb) * 1024 / static_cast<double>(size),
      ResidentKb(*agent.process) / 1024, beside.size(), Quantile(beside, 0.99) / 1000,
      Quantile(beside, 1) / 1000);
}

}  // namespace

void MeasureHugeRequest() {
  fmt::print(
      "\nOne huge request, with 50 KB requests beside it\n\n"
      "| Body | Time | Peak memory | Afterwards | Requests beside it | Their p99 | Their worst |\n"
      "|---|---|---|---|---|---|---|\n");
  for (const size_t size : {25'000'000, 50'000'000, 100'000'000}) MeasureHuge(size);
}

void Soak(const Settings& settings) {
  fmt::print("\nSoak, TLS upstream\n\n| Seconds | Requests | Agent's memory |\n|---|---|---|\n");
  Stage stage(Tls::kUpstream);
  const Contender agent = stage.StartAgent();
  std::vector<Workload> workloads;
  for (const Api* api : settings.apis) {
    for (const size_t size : settings.body_bytes)
      workloads.emplace_back(*api, size, workloads.size());
  }
  const auto start = steady_clock::now();
  int64_t sent = 0;
  for (int reading = 1; reading <= kSoakReadings; ++reading) {
    const std::chrono::seconds until(settings.soak_seconds * reading / kSoakReadings);
    while (steady_clock::now() < start + until) {
      Caller caller(agent.target);
      for (Workload& workload : workloads) {
        caller.RoundTrip(workload.Next());
        ++sent;
        std::this_thread::sleep_for(kSoakPause);
      }
    }
    fmt::print("| {} | {} | {:.1f} MB |\n", until.count(), sent, ResidentKb(*agent.process) / 1024);
  }
  VerifyLedger(agent, sent);
}

}  // namespace secateur::bench
