#include "tests/bench/proxy/parts.h"
#include "tests/bench/proxy/samples.h"

namespace secateur::bench {
namespace {

// One proxy's share of a comparison: the same requests as the others get, a round at a time.
class Runner {
 public:
  // Without a process, the requests go straight to the sink.
  Runner(Stage& stage, const Target& target, const testing::Process* process, const Api& api,
         size_t size, Loader loader = Loader::kAbsent)
      : stage_(stage),
        caller_(target),
        process_(process),
        workload_(api, size, /*seed=*/size, /*conversations=*/8, loader) {}

  void Round(size_t requests) {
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

  // Once all have had their round, so that work left for later is charged too. The first round
  // only warms up.
  void Settle() {
    const double used = process_ != nullptr ? CpuMicros(*process_) : 0;
    if (warm_) cpu.push_back((used - used_) / static_cast<double>(last_round_));
    used_ = used;
    warm_ = true;
  }

  std::string BodyCell() const { return fmt::format("{} KB", sent_bytes / sent / 1000); }
  std::string CutCell() const {
    return fmt::format("{:.0f}%", 100 - 100.0 * static_cast<double>(received_bytes) /
                                            static_cast<double>(sent_bytes));
  }

  // By round.
  Samples cpu;
  Samples medians;
  Samples latencies;
  int64_t sent = 0;
  int64_t shortened = 0;
  uint64_t sent_bytes = 0;
  uint64_t received_bytes = 0;

 private:
  Stage& stage_;
  Caller caller_;
  const testing::Process* process_;
  Workload workload_;
  bool warm_ = false;
  size_t last_round_ = 0;
  double used_ = 0;
};

size_t RequestsInARound(size_t body_bytes) { return 30 + 25'000'000 / body_bytes; }

void Race(const std::vector<Runner*>& runners, int rounds, size_t requests) {
  for (int round = 0; round <= rounds; ++round) {
    for (size_t i = 0; i < runners.size(); ++i)
      runners[(round + i) % runners.size()]->Round(requests);
    for (Runner* runner : runners) runner->Settle();
  }
}

// What the agent does once, such as loading its tokenizer, follows its first requests by a second.
int64_t WarmUp(const Contender& agent) {
  Caller caller(agent.target);
  for (const Api& api : Apis()) caller.RoundTrip(Workload(api, 50'000, /*seed=*/0).Next());
  std::this_thread::sleep_for(std::chrono::seconds(2));
  return std::ssize(Apis());
}

void VerifyPruned(const Runner& agent) {
  if (agent.shortened != agent.sent) {
    throw std::runtime_error(
        fmt::format("the agent pruned only {} of {} requests", agent.shortened, agent.sent));
  }
}

// In its latest request.
int64_t ToolsDeferred(const Contender& agent) {
  const std::string url = "http://" + agent.api.ToString() + "/v1/events?limit=1";
  return testing::IntAt(testing::GetJson(url), "/events/0/toolsDeferred");
}

Samples Added(const Runner& proxy, const Runner& direct) {
  Samples added = proxy.medians;
  for (size_t i = 0; i < added.size(); ++i) added[i] -= direct.medians[i];
  return added;
}

std::string LatencyCells(const Runner& ours, const Runner& theirs, const Runner& direct) {
  const Samples our_share = Added(ours, direct);
  const Samples their_share = Added(theirs, direct);
  return fmt::format(" {:.0f} | {:.0f} | {} | {:.0f} |", Mean(our_share), Mean(their_share),
                     Ratio(our_share, their_share),
                     Quantile(ours.latencies, 0.99) - Median(direct.latencies));
}

}  // namespace

void CompareRequests(const Settings& settings, Tls tls) {
  // A client that spoke TLS itself would be no baseline for latency.
  const bool plain = tls == Tls::kNone;
  fmt::print(
      "\nRequests, {} (microseconds)\n\n| API | Body | Cut | CPU | nginx | Ratio |{}\n"
      "|---|---|---|---|---|---|{}\n",
      plain                   ? "plain text"
      : tls == Tls::kUpstream ? "TLS upstream"
                              : "by CONNECT, TLS on both sides",
      plain ? " Added latency | nginx | Ratio | Added p99 |" : "", plain ? "---|---|---|---|" : "");
  Stage stage(tls);
  const Contender agent = stage.StartAgent();
  const Contender nginx = stage.StartNginx();
  int64_t sent = WarmUp(agent);
  for (const Api* api : settings.apis) {
    for (const size_t size : settings.body_bytes) {
      Runner ours(stage, agent.target, agent.process.get(), *api, size);
      Runner theirs(stage, nginx.target, nginx.process.get(), *api, size);
      std::vector runners{&ours, &theirs};
      std::optional<Runner> direct;
      if (plain) runners.push_back(&direct.emplace(stage, stage.Direct(), nullptr, *api, size));
      Race(runners, settings.rounds, RequestsInARound(size));
      VerifyPruned(ours);
      sent += ours.sent;
      fmt::print("| {} | {} | {} | {:.0f} | {:.0f} | {} |{}\n", api->name, ours.BodyCell(),
                 ours.CutCell(), Mean(ours.cpu), Mean(theirs.cpu), Ratio(ours.cpu, theirs.cpu),
                 plain ? LatencyCells(ours, theirs, *direct) : "");
    }
  }
  VerifyLedger(agent, sent);
}

void CompareTunnels(const Settings& settings) {
  fmt::print(
      "\nRequests through a tunnel, beside nginx's stream module (microseconds)\n\n"
      "| Body | CPU | nginx | Ratio |\n|---|---|---|---|\n");
  Stage stage(Tls::kBothSides);
  const Contender agent = stage.StartAgent();
  const Contender nginx = stage.StartNginxStream();
  for (const size_t size : settings.body_bytes) {
    Runner ours(stage, stage.TunnelThrough(agent), agent.process.get(), Apis()[0], size);
    Runner theirs(stage, nginx.target, nginx.process.get(), Apis()[0], size);
    Race({&ours, &theirs}, settings.rounds, RequestsInARound(size));
    if (ours.shortened > 0) throw std::runtime_error("the agent read a tunnel");
    fmt::print("| {} | {:.0f} | {:.0f} | {} |\n", ours.BodyCell(), Mean(ours.cpu), Mean(theirs.cpu),
               Ratio(ours.cpu, theirs.cpu));
  }
}

void CompareDeferral(const Settings& settings) {
  fmt::print(
      "\nDeferral and schemas beside removal alone (by CONNECT, microseconds)\n\n"
      "| API | Body | Tools deferred | Cut | CPU | Cut by removal | CPU | Ratio |\n"
      "|---|---|---|---|---|---|---|---|\n");
  Stage stage(Tls::kBothSides);
  const Contender deferring =
      stage.StartAgent(Cores::kLast, "defer: ['*']\ncompact: {schemas: ['*']}");
  const Contender removing = stage.StartAgent();
  WarmUp(deferring);
  int64_t sent = WarmUp(removing);
  for (const Api* api : settings.apis) {
    for (const size_t size : settings.body_bytes) {
      Runner all(stage, deferring.target, deferring.process.get(), *api, size, Loader::kPresent);
      Runner alone(stage, removing.target, removing.process.get(), *api, size, Loader::kPresent);
      Race({&all, &alone}, settings.rounds, RequestsInARound(size));
      VerifyPruned(alone);
      sent += all.sent;
      fmt::print("| {} | {} | {} | {} | {:.0f} | {} | {:.0f} | {} |\n", api->name, all.BodyCell(),
                 ToolsDeferred(deferring), all.CutCell(), Mean(all.cpu), alone.CutCell(),
                 Mean(alone.cpu), Ratio(all.cpu, alone.cpu));
    }
  }
  VerifyLedger(deferring, sent);
  VerifyLedger(removing, sent);
}

void ComparePortkey(const Settings& settings) {
  fmt::print(
      "\nCPU a request beside Portkey's gateway (Messages, plain text, microseconds)\n\n"
      "| Body | Agent | Portkey | Times less |\n|---|---|---|---|\n");
  Stage stage(Tls::kNone);
  const Contender agent = stage.StartAgent();
  const Contender portkey = stage.StartPortkey(settings.node, settings.portkey_script);
  // On Node.js 20, the gateway answers 500 when a Messages answer is streamed.
  const Api api = UnstreamedMessages();
  int64_t sent = WarmUp(agent);
  for (const size_t size : settings.body_bytes) {
    Runner ours(stage, agent.target, agent.process.get(), api, size);
    Runner theirs(stage, portkey.target, portkey.process.get(), api, size);
    Race({&ours, &theirs}, settings.rounds, 16 + 8'000'000 / size);
    VerifyPruned(ours);
    sent += ours.sent;
    fmt::print("| {} | {:.0f} | {:.0f} | {} |\n", ours.BodyCell(), Mean(ours.cpu), Mean(theirs.cpu),
               Ratio(theirs.cpu, ours.cpu));
  }
  VerifyLedger(agent, sent);
}

}  // namespace secateur::bench
