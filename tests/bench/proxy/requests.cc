#include "common/http/client.h"
#include "tests/bench/proxy/parts.h"
#include "tests/bench/proxy/runner.h"

namespace secateur::bench {
namespace {

constexpr std::string_view kOtherLevers = R"(
defer: ['*']
compact: {schemas: ['*']}
cache: [breakpoints, keep-warm]
keep_warm: {daily_limit: 2})";

std::string LeversCell(const Contender& agent) {
  const testing::Json event = LatestEvents(agent).at("events").at(0);
  return fmt::format("{} deferred, {} markers; {}", testing::IntAt(event, "/toolsDeferred"),
                     testing::IntAt(event, "/breakpointsAdded"), testing::TextAt(event, "/note"));
}

void VerifyHolds(const Contender& agent) {
  const auto status = http::Fetch({.url = "http://" + agent.api.ToString() + "/v1/pipeline"});
  Check(status.status());
  if (status->body.find("held for pings") == std::string::npos) {
    throw std::runtime_error("the agent holds no request to keep warm");
  }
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
      "\nRequests, {} (microseconds)\n\n"
      "| API | Body | nginx | Removal: cut | CPU | Ratio | Every lever: cut | Also | CPU | Ratio "
      "|{}\n"
      "|---|---|---|---|---|---|---|---|---|---|{}\n",
      plain ? "plain text" : "by CONNECT, TLS on both sides",
      plain ? " Added latency | nginx | Ratio | Added p99 |" : "", plain ? "---|---|---|---|" : "");
  Stage stage(tls);
  const Contender removing = stage.StartAgent();
  const Contender full = stage.StartAgent(Cores::kLast, kOtherLevers);
  const Contender nginx = stage.StartNginx();
  WarmUp(removing);
  int64_t sent = WarmUp(full);
  VerifyHolds(full);
  for (const Api* api : settings.apis) {
    for (const size_t size : settings.body_bytes) {
      const Workload workload = settings.WorkloadOf(*api, size, Loader::kPresent);
      Runner removal(stage, removing.target, &removing, workload);
      Runner all(stage, full.target, &full, workload);
      Runner theirs(stage, nginx.target, &nginx, workload);
      std::vector runners{&removal, &all, &theirs};
      std::optional<Runner> direct;
      if (plain) runners.push_back(&direct.emplace(stage, stage.Direct(), nullptr, workload));
      Race(runners, settings.rounds, RequestsInARound(size));
      VerifyPruned(removal);
      VerifyPruned(all);
      sent += all.sent;
      fmt::print("| {} | {} | {:.0f} | {} | {:.0f} | {} | {} | {} | {:.0f} | {} |{}\n", api->name,
                 all.BodyCell(), Mean(theirs.cpu), removal.CutCell(), Mean(removal.cpu),
                 Ratio(removal.cpu, theirs.cpu), all.CutCell(), LeversCell(full), Mean(all.cpu),
                 Ratio(all.cpu, theirs.cpu), plain ? LatencyCells(all, theirs, *direct) : "");
    }
  }
  VerifyLedger(removing, sent);
  VerifyLedger(full, sent);
}

void CompareTunnels(const Settings& settings) {
  fmt::print(
      "\nRequests through a tunnel, beside nginx's stream module (microseconds)\n\n"
      "| Body | CPU | nginx | Ratio |\n|---|---|---|---|\n");
  Stage stage(Tls::kBothSides);
  const Contender agent = stage.StartAgent();
  const Contender nginx = stage.StartNginxStream();
  for (const size_t size : settings.body_bytes) {
    const Workload workload = settings.WorkloadOf(Apis()[0], size);
    Runner ours(stage, stage.TunnelThrough(agent), &agent, workload);
    Runner theirs(stage, nginx.target, &nginx, workload);
    Race({&ours, &theirs}, settings.rounds, RequestsInARound(size));
    if (ours.shortened > 0) throw std::runtime_error("the agent read a tunnel");
    fmt::print("| {} | {:.0f} | {:.0f} | {} |\n", ours.BodyCell(), Mean(ours.cpu), Mean(theirs.cpu),
               Ratio(ours.cpu, theirs.cpu));
  }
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
    const Workload workload = settings.WorkloadOf(api, size);
    Runner ours(stage, agent.target, &agent, workload);
    Runner theirs(stage, portkey.target, &portkey, workload);
    Race({&ours, &theirs}, settings.rounds, 16 + 8'000'000 / size);
    VerifyPruned(ours);
    sent += ours.sent;
    fmt::print("| {} | {:.0f} | {:.0f} | {} |\n", ours.BodyCell(), Mean(ours.cpu), Mean(theirs.cpu),
               Ratio(theirs.cpu, ours.cpu));
  }
  VerifyLedger(agent, sent);
}

}  // namespace secateur::bench
