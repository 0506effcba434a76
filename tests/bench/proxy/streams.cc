#include "common/http/blocking.h"
#include "tests/bench/proxy/parts.h"
#include "tests/bench/proxy/samples.h"

namespace secateur::bench {
namespace {

constexpr int kStreams = 1000;
constexpr int kEventsInARound = 20;

// Open streams through one proxy, with both of their ends in hand.
class Streams {
 public:
  Streams(const Contender& proxy, const Api& api) : process_(*proxy.process) {
    idle_kb = ResidentKb(process_);
    idle_anonymous_kb = AnonymousKb(process_);
    Workload workload(api, 50'000, /*seed=*/1, kStreams);
    for (int i = 0; i < kStreams; ++i) {
      const Call call = workload.Next();
      Stream& stream = streams_.emplace_back(Caller(proxy.target));
      stream.provider = stream.client.OpenStream(call);
      stream.event_bytes = call.answer_event.size();
      stream.event = Chunk(call.answer_event);
      stream.end = Chunk(call.answer_end) + std::string(http::kLastChunk);
    }
  }

  // No stream's next event is sent before its last has arrived, so none are relayed together.
  void Round() {
    const double before = CpuMicros(process_);
    for (int i = 0; i < kEventsInARound; ++i) {
      for (Stream& stream : streams_) stream.Send(stream.event);
      for (Stream& stream : streams_) stream.client.ReadBytes(stream.event_bytes);
    }
    cpu.push_back((CpuMicros(process_) - before) / (kStreams * kEventsInARound));
  }

  double KbEach() const { return (ResidentKb(process_) - idle_kb) / kStreams; }

  void Finish() {
    for (Stream& stream : streams_) stream.Send(stream.end);
    for (Stream& stream : streams_) stream.client.ReadToEnd();
  }

  double idle_kb = 0;
  double idle_anonymous_kb = 0;
  Samples cpu;

 private:
  struct Stream {
    void Send(std::string_view bytes) const {
      Check(WriteAll(*provider, {bytes}, std::chrono::minutes(1)));
    }

    Caller client;
    std::unique_ptr<http::Connection> provider;
    size_t event_bytes = 0;
    std::string event;
    std::string end;
  };

  const testing::Process& process_;
  std::vector<Stream> streams_;
};

void Compare(const Api& api, Tls tls, int rounds) {
  Stage stage(tls);
  const Contender agent = stage.StartAgent();
  const Contender nginx = stage.StartNginx();
  Streams ours(agent, api);
  Streams theirs(nginx, api);
  for (int round = 0; round < rounds; ++round) {
    ours.Round();
    theirs.Round();
  }
  const std::string row = fmt::format(
      "| {} | {} | {:.1f} | {:.1f} | {} | {:.0f} KB | {:.0f} KB | {:.1f} MB ({:.1f}) |\n", api.name,
      tls == Tls::kNone       ? "none"
      : tls == Tls::kUpstream ? "upstream"
                              : "both sides",
      Mean(ours.cpu), Mean(theirs.cpu), Ratio(ours.cpu, theirs.cpu), ours.KbEach(), theirs.KbEach(),
      ours.idle_kb / 1024, ours.idle_anonymous_kb / 1024);
  ours.Finish();
  theirs.Finish();
  VerifyLedger(agent, kStreams);
  fmt::print("{}", row);
}

}  // namespace

void CompareStreams(const Settings& settings) {
  fmt::print(
      "\n{} streams (CPU in microseconds)\n\n"
      "| API | TLS | CPU an event | nginx | Ratio | Memory a stream | nginx | Idle (not code) |\n"
      "|---|---|---|---|---|---|---|---|\n",
      kStreams);
  Compare(Apis()[0], Tls::kNone, settings.rounds);
  for (const Api* api : settings.apis) {
    if (!api->answer_event.empty()) Compare(*api, Tls::kUpstream, settings.rounds);
  }
  Compare(Apis()[0], Tls::kBothSides, settings.rounds);
}

}  // namespace secateur::bench
