#include "tests/bench/proxy/runner.h"

#include <thread>
#include <utility>

namespace secateur::bench {

Runner::Runner(Stage& stage, const Target& target, const Contender* proxy, Workload workload)
    : stage_(stage), caller_(target), proxy_(proxy), workload_(std::move(workload)) {}

void Runner::Round(size_t requests) {
  Samples round;
  const uint64_t received_before = stage_.received_bytes();
  for (size_t i = 0; i < requests; ++i) {
    const Call call = workload_.Next();
    const uint64_t received = stage_.received_bytes();
    round.push_back(caller_.RoundTrip(call));
    sent_bytes += call.body_bytes;
    shortened += stage_.received_bytes() - received < call.body_bytes ? 1 : 0;
  }
  received_bytes += stage_.received_bytes() - received_before;
  sent += static_cast<int64_t>(requests);
  if (warm_) {
    latencies.insert(latencies.end(), round.begin(), round.end());
    medians.push_back(Median(round));
  }
  last_round_ = requests;
}

void Runner::Settle() {
  // An agent books its requests up to a second later, or when it is asked about them.
  if (proxy_ != nullptr && proxy_->api.port != 0) LatestEvents(*proxy_);
  const double used = proxy_ != nullptr ? CpuMicros(*proxy_->process) : 0;
  if (warm_) cpu.push_back((used - used_) / static_cast<double>(last_round_));
  used_ = used;
  warm_ = true;
}

std::string Runner::BodyCell() const { return fmt::format("{} KB", sent_bytes / sent / 1000); }
std::string Runner::CutCell() const {
  return fmt::format("{:.0f}%", 100 - 100.0 * static_cast<double>(received_bytes) /
                                          static_cast<double>(sent_bytes));
}

size_t RequestsInARound(size_t body_bytes) { return 30 + 25'000'000 / body_bytes; }

void Race(const std::vector<Runner*>& runners, int rounds, size_t requests) {
  for (int round = 0; round <= rounds; ++round) {
    for (size_t i = 0; i < runners.size(); ++i)
      runners[(round + i) % runners.size()]->Round(requests);
    for (Runner* runner : runners) runner->Settle();
  }
}

int64_t WarmUp(const Contender& agent) {
  Caller caller(agent.target);
  uint64_t seed = 0;
  for (const Api& api : Apis()) caller.RoundTrip(Workload(api, 50'000, ++seed).Next());
  std::this_thread::sleep_for(std::chrono::seconds(2));
  return std::ssize(Apis());
}

testing::Json LatestEvents(const Contender& agent) {
  return testing::GetJson("http://" + agent.api.ToString() + "/v1/events?limit=1");
}

void VerifyPruned(const Runner& agent) {
  if (agent.shortened != agent.sent) {
    throw std::runtime_error(
        fmt::format("the agent pruned only {} of {} requests", agent.shortened, agent.sent));
  }
}

}  // namespace secateur::bench
