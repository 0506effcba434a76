#pragma once

#include <array>
#include <deque>
#include <list>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>

#include "agent/uplink/link_protocol.h"
#include "secateur/v1/admin_hosts.pb.h"
#include "secateur/v1/ledger.pb.h"
#include "server/admin/api.h"
#include "server/fleet/enrolment.h"
#include "server/fleet/hub.h"
#include "tests/server/support/faulty_disk.h"
#include "tests/support/paths.h"
#include "tests/support/postgres/postgres.h"
#include "tests/support/proto.h"

// The real server and agent logic on real databases, on one thread, with a clock and a network
// that the test moves by hand. Whatever should not fail throws.
namespace secateur::testing {

void Must(const absl::Status& status);

template <typename T>
T Must(absl::StatusOr<T> result) {
  Must(result.status());
  return *std::move(result);
}

// One request of `micros`, which saved a tenth of that.
v1::Report OneRequest(absl::Time time, int64_t micros, const std::string& model = "m");

// One stream, with its messages in transit.
struct Wire : server::Peer {
  void Send(server::Frame frame) override { down.push_back(std::move(frame)); }
  void ReadNext() override { reading = true; }
  void Close(absl::Status status) override { closed = std::move(status); }

  int64_t id = 0;
  int replica = 0;
  std::deque<v1::ConnectRequest> up;
  std::deque<server::Frame> down;
  bool reading = true;
  std::optional<absl::Status> closed;
};

class World;

// A machine with a disk, on which an agent's process may be running.
class Machine {
 public:
  Machine(World& world, std::string name, std::string folder)
      : name(std::move(name)), folder(std::move(folder)), world_(world) {}

  // False if its disk does not let it.
  bool Boot();
  void Stop();
  void Kill();
  // Stops it, and takes away its database, as a start does with a damaged one.
  void LoseDatabase();
  bool running() const { return outbox_.has_value(); }

  // Whether it committed.
  bool Commit(const v1::Report& report);
  bool Spend(int64_t micros) { return Commit(OneRequest(now(), micros)); }

  // Enrols if it has to, and opens a stream unless it has one.
  void Connect();
  // What is in transit is lost. The server hears of it only if `noticed`.
  void Cut(bool noticed);
  bool connected() const { return protocol_.has_value(); }

  // Each moves one message, and returns whether there was one to move.
  bool DeliverUp();
  bool DeliverDown();
  // Lets it say what is due.
  void Speak();

  absl::Time now() const;
  agent::Outbox& outbox() { return *outbox_; }
  sql::Database& database() { return *database_; }
  Wire& wire() { return *wire_; }

  std::string name;
  const std::string folder;
  std::string labels;
  std::string token;
  std::string key;
  std::string certificate;
  absl::Duration clock_error;
  // Where its next stream goes.
  int replica = 0;
  // What it runs, and what it answers to another config.
  v1::Config config;
  absl::Status verdict;
  // Why its last stream or enrolment ended.
  absl::Status last_error;

 private:
  bool Enrol(bool as_clone);

  World& world_;
  std::unique_ptr<sql::Database> database_;
  std::optional<agent::Outbox> outbox_;
  std::optional<agent::ConfigKeeper> keeper_;
  std::shared_ptr<Wire> wire_;
  std::optional<agent::LinkProtocol> protocol_;
};

class World {
 public:
  // Hubs on the one database, which start and die together.
  static constexpr int kReplicas = 2;

  World();

  // False if its disk does not let it.
  bool StartServer();
  void KillServer();
  bool server_up() const { return hubs_[0].has_value(); }
  std::string server_folder() const { return folder_.Path("server"); }
  void BackUp();
  // Kills the server, and starts it on the last backup.
  void Restore();
  // Puts the last backup in place under the running server, as a failover that loses commits does.
  void Rewind();

  // As a server does at its start and every ten minutes: notes the time, and deletes what is old.
  void KeepHouse(absl::Duration ran);
  // Moves the server's clock alone.
  void ShiftServerClock(absl::Duration by);

  // A running machine, with a token of its own that gives it `token_labels`.
  Machine& Add(const std::string& name, const Labels& token_labels = {});
  // A machine, not yet booted, with a copy of the other's disk.
  Machine& Clone(Machine& original, const std::string& name);

  // Connects every running machine, and moves messages until none is left.
  void Settle();
  // The same, a report interval later.
  void Pass(absl::Duration time = absl::Seconds(5));

  template <typename Response>
  absl::StatusOr<Response> Call(const google::protobuf::Message& request) {
    return api_->Invoke<Response>(admin_token_, request);
  }
  // From here on, requests are in protobuf's text format.
  template <typename Response, typename Request>
  absl::StatusOr<Response> Try(const std::string& text) {
    return Call<Response>(FromText<Request>(text));
  }
  v1::UsageAnswer Usage(const std::string& query = "from: '2020-01-01' resolution: 'total'");
  int64_t Spend() { return Usage().totals().cost_micros(); }
  v1::Host HostNamed(const std::string& name);
  void SetList(const std::string& patch);

  server::Hub& hub(int replica = 0) { return *hubs_[replica]; }
  sql::Database& database() { return *database_; }

  FaultyDisk disk;
  // A Monday.
  absl::Time now = absl::FromCivil(absl::CivilSecond(2027, 2, 1, 12), absl::UTCTimeZone());
  server::FleetPolicy policy;

 private:
  friend class Machine;

  void KeepRevocations();

  TempFolder folder_;
  const std::string url_ = TestDatabaseUrl();
  pki::Authority authority_;
  std::unique_ptr<sql::Database> database_;
  std::optional<server::Api> api_;
  std::optional<server::Enrolment> enrolment_;
  std::array<std::optional<server::Hub>, kReplicas> hubs_;
  std::string admin_token_;
  int64_t last_number_ = 0;

 public:
  std::list<Machine> machines;
};

}  // namespace secateur::testing
