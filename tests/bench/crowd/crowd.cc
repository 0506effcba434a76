#include "tests/bench/crowd/crowd.h"

#include <deque>
#include <future>

#include <absl/time/clock.h>
#include <fmt/format.h>

#include "agent/uplink/backoff.h"
#include "agent/uplink/link_protocol.h"
#include "common/base/hash.h"
#include "common/pki/certificates.h"
#include "common/pki/secrets.h"
#include "common/pki/token.h"
#include "common/protos/schema.h"

namespace secateur::bench {
namespace {

constexpr int kEnrollers = 4;
constexpr int kKinds = 5;
constexpr int kTools = 40;
constexpr absl::Duration kTimeout = absl::Minutes(5);

void Await(const std::function<bool()>& condition) {
  if (!testing::WaitUntil(condition, kTimeout)) throw std::runtime_error("the fleet is stuck");
}

}  // namespace

double SecondsSince(absl::Time start) { return absl::ToDoubleSeconds(absl::Now() - start); }

v1::Report BusyMinute(int host, int64_t time, bool with_evidence) {
  v1::Report report;
  const int64_t minute = time / 60 * 60;
  for (int kind = 0; kind < kKinds; ++kind) {
    const auto luck = static_cast<int64_t>(Mix(Mix(host, time), kind) % 1000);
    v1::LedgerRow& row = *report.add_rows();
    row.set_minute(minute);
    v1::LedgerKey& key = *row.mutable_key();
    key.set_endpoint("api.anthropic.com");
    key.set_model(fmt::format("claude-model-{}", (host + kind) % 8));
    key.set_client(host % 7 < 5 ? "claude-code" : "codex");
    key.set_list("laptops");
    key.set_revision(3);
    v1::Counts& counts = *row.mutable_counts();
    counts.set_requests(1 + luck % 4);
    counts.set_pruned_requests(counts.requests());
    counts.set_priced_requests(counts.requests());
    counts.set_input_tokens(luck);
    counts.set_cache_read_tokens(300 * luck);
    counts.set_cache_write_tokens(9 * luck);
    counts.set_output_tokens(3 * luck);
    counts.set_cost_micros(400 * luck);
    counts.set_avoided_micros(31 * luck);
  }
  if (!with_evidence) return report;
  for (int tool = 0; tool < kTools; ++tool) {
    v1::ToolRow& row = *report.add_tools();
    row.set_day(time / 86400 * 86400);
    row.set_client("claude-code");
    row.set_tool(fmt::format("mcp__server__some_tool_{}", tool));
    row.set_bytes(2000);
    row.set_tokens(500);
    row.set_cost_micros(150);
    row.set_calls(tool < kTools / 5 ? 1 : 0);
  }
  v1::RevisionRow& revision = *report.add_revisions();
  revision.set_minute(minute);
  revision.set_list("laptops");
  revision.set_conversations(1);
  return report;
}

struct Crowd::Agent {
  struct Sent {
    int64_t rows = 0;
    int64_t micros = 0;
  };

  int number = 0;
  rpc::Endpoint endpoint;
  const int64_t epoch = pki::RandomPositive();

  std::mutex mutex;
  std::unique_ptr<rpc::Stream> stream;
  bool ended = false;
  bool configured = false;
  int failures = 0;
  v1::ConnectRequest heartbeat;
  absl::Time dial_time = absl::InfinitePast();
  absl::Time heartbeat_time = absl::InfiniteFuture();
  absl::Time upload_time = absl::InfiniteFuture();
  // Sequence numbers: the server's cursor, and where this Feed began.
  int64_t acknowledged = 0;
  int64_t fed_from = 0;
  std::deque<Sent> in_flight;
};

Crowd::Crowd(const std::string& server, const std::string& join_token, int size)
    : heartbeat_milliseconds_(absl::ToInt64Milliseconds(agent::LinkProtocol::kHeartbeatInterval)) {
  const pki::JoinToken token = Must(pki::ParseJoinToken(join_token));
  const rpc::Endpoint anonymous{.address = server, .ca_certificate = token.ca_certificate};
  const rpc::Client client(anonymous);
  agents_.resize(size);
  std::atomic<int> next = 0;
  const auto enrol = [&] {
    for (int i = next++; i < size; i = next++) {
      Agent& agent = *(agents_[i] = std::make_unique<Agent>());
      agent.number = i;
      agent.endpoint = anonymous;
      agent.endpoint.private_key = Must(pki::GenerateKey());
      v1::EnrollRequest request;
      request.set_certificate_request(Must(pki::MakeRequest(agent.endpoint.private_key)));
      request.set_secret(token.secret);
      request.set_hostname(fmt::format("host{}", i));
      agent.endpoint.certificate = Must(client.Call<v1::EnrollResponse>(request)).certificate();
    }
  };
  std::vector<std::future<void>> enrollers;
  for (int i = 0; i < kEnrollers; ++i) enrollers.push_back(std::async(std::launch::async, enrol));
  for (std::future<void>& enroller : enrollers) enroller.get();
}

Crowd::~Crowd() {
  tending_.reset();
  fasting_ = true;
  for (const auto& agent : agents_) {
    std::unique_lock lock(agent->mutex);
    const std::unique_ptr<rpc::Stream> stream = std::move(agent->stream);
    lock.unlock();
  }
}

void Crowd::Connect() {
  tending_ = std::make_unique<Worker>(Every(absl::Milliseconds(50), [this] { Tend(); }));
  WaitUntilConnected();
}

void Crowd::WaitUntilConnected() const {
  Await([this] { return connected == std::ssize(agents_); });
}

void Crowd::Tend() {
  const absl::Time now = absl::Now();
  for (const auto& agent : agents_) {
    std::unique_ptr<rpc::Stream> over;
    const std::lock_guard lock(agent->mutex);
    if (std::exchange(agent->ended, false)) {
      over = std::move(agent->stream);
      agent->dial_time =
          now + agent::Backoff(agent->failures++, std::uniform_real_distribution()(random_));
    }
    if (!agent->stream && now >= agent->dial_time) Dial(*agent);
    if (!agent->configured) continue;
    if (now >= agent->heartbeat_time) {
      agent->heartbeat_time = now + absl::Milliseconds(heartbeat_milliseconds_.load());
      ++heartbeats;
      agent->stream->Send(agent->heartbeat);
    }
    if (now >= agent->upload_time) Upload(*agent);
  }
}

void Crowd::Dial(Agent& agent) {
  agent.stream =
      rpc::Client(agent.endpoint)
          .Open(rpc::PathOf(rpc::MethodTaking(*v1::ConnectRequest::descriptor())),
                {.on_message = [this, &agent](const std::string& bytes) { Hear(agent, bytes); },
                 .on_end =
                     [this, &agent](const absl::Status&) {
                       const std::lock_guard lock(agent.mutex);
                       if (std::exchange(agent.configured, false)) --connected;
                       agent.ended = true;
                     }});
  v1::ConnectRequest request;
  v1::Hello& hello = *request.mutable_hello();
  hello.set_hostname(fmt::format("host{}", agent.number));
  hello.set_labels(fmt::format("team=t{},env=e{}", agent.number % 40, agent.number % 3));
  hello.set_time(absl::ToUnixSeconds(absl::Now()));
  hello.set_epoch(agent.epoch);
  hello.add_holdings()->set_epoch(agent.epoch);
  agent.stream->Send(request);
}

void Crowd::Hear(Agent& agent, const std::string& bytes) {
  v1::ConnectResponse response;
  response.ParseFromString(bytes);
  const std::lock_guard lock(agent.mutex);
  if (!agent.stream) return;
  if (response.has_config()) {
    v1::Heartbeat& heartbeat = *agent.heartbeat.mutable_heartbeat();
    if (heartbeat.running_config() != response.config().version()) ++configs_changed;
    heartbeat.set_running_config(response.config().version());
    agent.stream->Send(agent.heartbeat);
    agent.heartbeat_time = absl::Now() + absl::Milliseconds(heartbeat_milliseconds_.load());
    agent.failures = 0;
    if (!std::exchange(agent.configured, true)) ++connected;
    config_bytes = std::ssize(bytes);
    ++configs_acknowledged;
  }
  // A welcome says what became of an upload whose stream was cut.
  if (response.has_welcome() && !agent.in_flight.empty()) {
    Acknowledge(agent, response.welcome().cursors());
  }
  if (!response.has_receipt()) return;
  ++uploads;
  Acknowledge(agent, response.receipt().cursors());
}

void Crowd::Acknowledge(Agent& agent,
                        const google::protobuf::RepeatedPtrField<v1::Cursor>& cursors) {
  for (const v1::Cursor& cursor : cursors) {
    for (; agent.acknowledged < cursor.sequence(); ++agent.acknowledged) {
      rows += agent.in_flight.front().rows;
      micros += agent.in_flight.front().micros;
      agent.in_flight.pop_front();
    }
  }
  agent.in_flight.clear();
  if (diet_.interval == absl::ZeroDuration()) return Upload(agent);
  agent.upload_time = absl::Now() + diet_.interval;
}

void Crowd::Upload(Agent& agent) {
  agent.upload_time = absl::InfiniteFuture();
  const int64_t done = agent.acknowledged - agent.fed_from;
  if (fasting_ || done == diet_.batches) {
    --hungry_;
    return;
  }
  v1::ConnectRequest request;
  for (int64_t i = done; i < std::min(done + diet_.batches_an_upload, diet_.batches); ++i) {
    const v1::Report report = diet_.report(agent.number, i);
    v1::Batch& batch = *request.mutable_upload()->add_batches();
    batch.set_epoch(agent.epoch);
    batch.set_sequence(agent.fed_from + i + 1);
    batch.set_time(absl::ToUnixSeconds(absl::Now()));
    batch.set_report(report.SerializeAsString());
    Agent::Sent& sent = agent.in_flight.emplace_back(Agent::Sent{.rows = report.rows_size()});
    for (const v1::LedgerRow& row : report.rows()) sent.micros += row.counts().cost_micros();
  }
  agent.stream->Send(request);
}

void Crowd::Feed(Diet diet) {
  diet_ = std::move(diet);
  fasting_ = false;
  hungry_ = static_cast<int>(agents_.size());
  const absl::Time now = absl::Now();
  for (const auto& agent : agents_) {
    const std::lock_guard lock(agent->mutex);
    agent->fed_from = agent->acknowledged;
    agent->upload_time = now + diet_.interval * agent->number / std::ssize(agents_);
  }
}

void Crowd::BeatEvery(absl::Duration interval) {
  heartbeat_milliseconds_ = absl::ToInt64Milliseconds(interval);
  const absl::Time now = absl::Now();
  for (const auto& agent : agents_) {
    const std::lock_guard lock(agent->mutex);
    agent->heartbeat_time = now + interval * agent->number / std::ssize(agents_);
  }
}

void Crowd::StopFeeding() {
  fasting_ = true;
  Await([this] { return fed(); });
}

}  // namespace secateur::bench
