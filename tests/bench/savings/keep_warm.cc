#include <algorithm>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "demo/standin/models.h"
#include "tests/bench/savings/parts.h"
#include "tests/bench/savings/player.h"

namespace secateur::bench {
namespace {

constexpr absl::Duration kLifetime = absl::Minutes(5);
// As the agent's.
constexpr absl::Duration kPingInterval = absl::Seconds(280);
constexpr int kMostPings = 50;
constexpr const char* kList = R"(cache: "keep-warm")";

int64_t Nanos(const std::string& model, const standin::Tokens& tokens) {
  return standin::Charge(model, tokens).value();
}

// What the request after `last` paid for not finding the cache as that one left it.
int64_t MissNanos(const std::string& model, const Billed& last, const Billed& next) {
  const int64_t missed = next.continues ? last.tokens.Prompt() - next.tokens.cache_read : 0;
  return Nanos(model, {.short_write = missed}) - Nanos(model, {.cache_read = missed});
}

// The net of sending up to so many pings in every pause, worked out from the bill with no agent.
int64_t NetOfPings(const std::string& model, const std::vector<Billed>& requests, int pings) {
  int64_t nanos = 0;
  for (size_t i = 0; i < requests.size(); ++i) {
    const Billed& request = requests[i];
    const int64_t sent = std::min<int64_t>(pings, request.gap / kPingInterval);
    nanos -= sent * Nanos(model, {.cache_read = request.tokens.Prompt()});
    if (i + 1 < requests.size() && request.gap <= sent * kPingInterval + kLifetime) {
      nanos += MissNanos(model, request, requests[i + 1]);
    }
  }
  return nanos / 1000;
}

int64_t NetOfOneHour(const std::string& model, const std::vector<Billed>& requests) {
  int64_t nanos = 0;
  for (size_t i = 0; i < requests.size(); ++i) {
    standin::Tokens tokens = requests[i].tokens;
    nanos += Nanos(model, tokens);
    if (requests[i].continues && requests[i - 1].gap <= absl::Hours(1)) {
      tokens.short_write -= requests[i - 1].tokens.Prompt() - tokens.cache_read;
      tokens.cache_read = requests[i - 1].tokens.Prompt();
    }
    std::swap(tokens.short_write, tokens.long_write);
    nanos -= Nanos(model, tokens);
  }
  return nanos / 1000;
}

void PrintShape(const std::vector<Billed>& requests) {
  const std::string model = "claude-opus-5";
  std::vector<int64_t> cached;
  standin::Tokens sum;
  for (const Billed& request : requests) {
    cached.push_back(request.tokens.Prompt());
    sum.cache_read += request.tokens.cache_read;
    sum.short_write += request.tokens.short_write;
    sum.output += request.tokens.output;
  }
  std::ranges::sort(cached);
  const auto share = [&](const standin::Tokens& part) {
    return Percent(Nanos(model, part), Nanos(model, sum));
  };
  fmt::print(
      "{} requests, with a median prompt of {}k tokens (published: 119k). At reads of 0.1x the "
      "bill is "
      "{:.0f}% reads, {:.0f}% writes and {:.0f}% output (published: 60, 29 and 11).\n\n",
      requests.size(), cached[cached.size() / 2] / 1000, share({.cache_read = sum.cache_read}),
      share({.short_write = sum.short_write}), share({.output = sum.output}));
}

void PrintRow(const char* reads, const std::string& model, const Client& client,
              const std::vector<Month>& months, const std::vector<Billed>& direct) {
  int64_t bill = 0;
  for (const Billed& request : direct) bill += Nanos(model, request.tokens);
  bill /= 1000;
  int64_t saved = bill;
  int64_t booked = 0;
  for (const Month& month : months) {
    const Played played = Run({client, month, kList, model});
    saved -= played.bill_micros;
    booked += played.booked.net_micros();
  }
  std::pair best(NetOfOneHour(model, direct), std::string("one hour"));
  for (int pings = 0; pings <= kMostPings; ++pings) {
    best = std::max(best, {NetOfPings(model, direct, pings), fmt::format("{} pings", pings)});
  }
  fmt::print("| {} | {:.1f}% | {:+.1f}% | {}: {:.1f}% | {:.0f}% |\n", reads, Percent(saved, bill),
             Percent(booked - saved, saved), best.second, Percent(best.first, bill),
             Percent(saved, best.first));
}

}  // namespace

void KeepWarm(const Scale& scale) {
  const Client client = Client::ClaudeCode("claude-code-default/01");
  std::vector<Month> months;
  // The tokens are the same for both models.
  std::vector<Billed> direct;
  for (int host = 0; host < scale.hosts; ++host) {
    months.push_back(Sessions(scale.seed + host, scale.sessions));
    const Played played = Run({client, months.back()});
    direct.insert(direct.end(), played.requests.begin(), played.requests.end());
  }
  PrintShape(direct);
  fmt::print(
      "| Reads | Bill saved | Error of the reported net | Best fixed policy | Of that "
      "|\n|---|---|---|---|---|\n");
  PrintRow("0.05x", "claude-opus-5-6", client, months, direct);
  PrintRow("0.1x", "claude-opus-5", client, months, direct);
}

void Worst(const Scale& scale) {
  const Client claude_code = Client::ClaudeCode("claude-code-default/01");
  const Client program = Client::SdkProgram();
  const auto few_sessions = [&](int sessions) {
    std::vector<Month> months;
    for (int host = 0; host < 2 * scale.hosts; ++host)
      months.push_back(Sessions(scale.seed + 100 + host, sessions));
    return months;
  };
  const struct {
    const char* name;
    const Client& client;
    std::vector<Month> months;
  } kinds[] = {
      {"Only one-shot jobs of 20 steps", claude_code, {Jobs(scale.seed, scale.sessions, 20)}},
      {"Only single requests", claude_code, {Jobs(scale.seed, scale.sessions, 1)}},
      {"Never comes back from a pause", claude_code, {Sessions(scale.seed, scale.sessions, false)}},
      {"No markers, only single requests", program, {Jobs(scale.seed, scale.sessions, 1)}},
      {"No markers, only jobs of 2 requests", program, {Jobs(scale.seed, scale.sessions, 2)}},
      {"One session in the month", claude_code, few_sessions(1)},
      {"Three sessions in the month", claude_code, few_sessions(3)},
  };
  fmt::print(
      "| Hosts, with breakpoints and keep-warm | Host-months | The dearest one's bill "
      "|\n|---|---|---|\n");
  for (const auto& kind : kinds) {
    double worst = -100;
    for (const Month& month : kind.months) {
      const int64_t direct = Run({kind.client, month}).bill_micros;
      const int64_t bill =
          Run({kind.client, month, R"(cache: ["breakpoints", "keep-warm"])"}).bill_micros;
      worst = std::max(worst, Percent(bill - direct, direct));
    }
    fmt::print("| {} | {} | {:+.2f}% |\n", kind.name, kind.months.size(), worst);
  }
}

}  // namespace secateur::bench
