#include "tests/server/support/world.h"

#include <filesystem>

#include "agent/storage/database.h"
#include "common/pki/token.h"
#include "common/protos/schema.h"
#include "common/sql/sqlite.h"
#include "secateur/v1/admin_lists.pb.h"
#include "secateur/v1/admin_usage.pb.h"
#include "server/admin/handlers.h"
#include "server/ledger/retention.h"
#include "server/store/access.h"
#include "server/store/clock.h"
#include "server/store/copy.h"
#include "server/store/database.h"
#include "server/store/revocations.h"

namespace secateur::testing {

namespace fs = std::filesystem;

void Must(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

v1::Report OneRequest(absl::Time time, int64_t micros, const std::string& model) {
  v1::Report report;
  v1::LedgerRow& row = *report.add_rows();
  row.set_minute(absl::ToUnixSeconds(time) / 60 * 60);
  row.mutable_key()->set_model(model);
  row.mutable_counts()->set_requests(1);
  row.mutable_counts()->set_cost_micros(micros);
  row.mutable_counts()->set_avoided_micros(micros / 10);
  return report;
}

absl::Time Machine::now() const { return world_.now + clock_error; }

bool Machine::Boot() {
  absl::StatusOr<std::unique_ptr<sql::Database>> opened = agent::OpenAgentDatabase(folder);
  if (!opened.ok()) return false;
  database_ = *std::move(opened);
  outbox_.emplace(*database_, folder, [this] { return now(); }, ++world_.last_number_);
  outbox_->Start().IgnoreError();
  config.Clear();
  keeper_.emplace(folder + "/fleet-config", [this](const v1::Config& offered) {
    absl::Status status = offered.version() == config.version() ? absl::OkStatus() : verdict;
    if (status.ok()) config = offered;
    return status;
  });
  return true;
}

void Machine::Stop() {
  outbox_->Close().IgnoreError();
  Kill();
}

void Machine::Kill() {
  Cut(/*noticed=*/true);
  keeper_.reset();
  outbox_.reset();
  database_.reset();
}

void Machine::LoseDatabase() {
  if (running()) Stop();
  for (const char* file : {"agent.db", "agent.db-wal", "agent.db-shm"}) {
    fs::remove(fs::path(folder) / file);
  }
}

bool Machine::Commit(const v1::Report& report) {
  return database_->Write([&](sql::Connection& db) { return outbox_->Add(db, report); }).ok();
}

bool Machine::Enrol(bool as_clone) {
  const std::string new_key = as_clone || key.empty() ? Must(pki::GenerateKey()) : key;
  v1::EnrollRequest request;
  request.set_certificate_request(Must(pki::MakeRequest(new_key)));
  request.set_secret(Must(pki::ParseJoinToken(token)).secret);
  request.set_hostname(name);
  const auto response = world_.enrolment_->Enroll(
      request,
      as_clone ? std::optional(Must(pki::ReadHostCertificate(certificate))) : std::nullopt);
  last_error = response.status();
  if (!response.ok()) return false;
  key = new_key;
  certificate = response->certificate();
  return true;
}

void Machine::Connect() {
  if (!running() || connected() || !world_.server_up()) return;
  const bool is_clone = absl::IsAlreadyExists(last_error);
  if ((is_clone || certificate.empty() || absl::IsUnauthenticated(last_error)) &&
      !Enrol(is_clone)) {
    return;
  }
  wire_ = std::make_shared<Wire>();
  wire_->id = ++world_.last_number_;
  wire_->replica = replica;
  world_.hub(replica).Open(wire_->id, wire_, Must(pki::ReadHostCertificate(certificate)),
                           world_.now);
  v1::Hello hello;
  hello.set_hostname(name);
  hello.set_labels(labels);
  protocol_.emplace(
      agent::LinkProtocol::Parts{*outbox_, *keeper_, nullptr,
                                 [this](const auto& request) { wire_->up.push_back(request); },
                                 absl::Seconds(5)},
      hello, now());
}

void Machine::Cut(bool noticed) {
  if (connected() && noticed && world_.server_up()) world_.hub(wire_->replica).Closed(wire_->id);
  protocol_.reset();
  wire_.reset();
}

bool Machine::DeliverUp() {
  if (!connected() || wire_->up.empty() || !std::exchange(wire_->reading, false)) return false;
  world_.hub(wire_->replica).Receive(wire_->id, std::move(wire_->up.front()));
  wire_->up.pop_front();
  return true;
}

bool Machine::DeliverDown() {
  if (!connected() || (wire_->down.empty() && !wire_->closed)) return false;
  if (wire_->down.empty()) {
    last_error = *wire_->closed;
    Cut(/*noticed=*/false);
    return true;
  }
  v1::ConnectResponse response;
  Must(rpc::Parse(*wire_->down.front(), response));
  wire_->down.pop_front();
  protocol_->Receive(std::move(response), now());
  Speak();
  return true;
}

void Machine::Speak() {
  if (connected()) protocol_->Advance(now());
}

World::World() {
  const pki::KeyPair pair = Must(pki::Authority::Generate(now));
  authority_ = Must(pki::Authority::Load(pair));
  policy.ca_certificate = pair.certificate;
  StartServer();
  Must(database_->Write([&](sql::Connection& db) {
    auto token = FromText<v1::Token>("name: 'ada' role: ROLE_ADMIN");
    admin_token_ = Must(server::AddToken(db, token, now));
    return absl::OkStatus();
  }));
}

bool World::StartServer() {
  auto opened = url_.empty() ? server::OpenServerDatabase(server_folder(), now)
                             : server::OpenSharedDatabase(url_, now);
  if (!opened.ok()) return false;
  database_ = *std::move(opened);
  const Clock clock = [this] { return now; };
  api_.emplace(*database_, policy, clock, nullptr);
  server::AddHandlers(*api_);
  enrolment_.emplace(*database_, authority_, absl::Hours(30 * 24), clock);
  for (std::optional<server::Hub>& hub : hubs_) hub.emplace(*database_);
  return true;
}

void World::KillServer() {
  for (std::optional<server::Hub>& hub : hubs_) hub.reset();
  for (Machine& machine : machines) machine.Cut(/*noticed=*/false);
  enrolment_.reset();
  api_.reset();
  database_.reset();
}

void World::BackUp() { Must(server::BackUp(*database_, folder_.Path("backup.db"), now)); }

void World::Restore() {
  KeepRevocations();
  if (!url_.empty()) Rewind();
  KillServer();
  if (url_.empty()) {
    for (const char* suffix : {"", "-wal", "-shm"}) {
      fs::remove(server::DatabasePath(server_folder()) + suffix);
    }
    fs::copy_file(folder_.Path("backup.db"), server::DatabasePath(server_folder()));
  }
  if (StartServer()) KeepRevocations();
}

void World::KeepRevocations() {
  fs::create_directories(server_folder());
  Must(server::KeepRevocations(*database_, server_folder(), now));
}

void World::Rewind() {
  KeepRevocations();
  Must(sql::OpenSqliteUntouched(folder_.Path("backup.db"))->Read([&](sql::Connection& backup) {
    return database_->Write(
        [&](sql::Connection& db) { return server::CopyRows(backup, db).status(); });
  }));
  KeepRevocations();
  for (std::optional<server::Hub>& hub : hubs_) hub->Step(now);
}

void World::KeepHouse(absl::Duration ran) {
  Must(database_->Write([&](sql::Connection& db) {
    const absl::Time trusted = Must(server::ObserveClock(db, now, ran));
    while (Must(server::ExpireSome(db, {}, trusted))) {
    }
    return absl::OkStatus();
  }));
}

void World::ShiftServerClock(absl::Duration by) {
  now += by;
  for (Machine& machine : machines) machine.clock_error -= by;
}

Machine& World::Add(const std::string& name, const Labels& token_labels) {
  Machine& machine =
      machines.emplace_back(*this, name, folder_.Path(fmt::format("{}.disk", ++last_number_)));
  v1::CreateTokenRequest request;
  request.mutable_labels()->insert(token_labels.begin(), token_labels.end());
  machine.token = Must(Call<v1::CreateTokenResponse>(request)).secret();
  machine.Boot();
  return machine;
}

Machine& World::Clone(Machine& original, const std::string& name) {
  Machine& clone =
      machines.emplace_back(*this, name, folder_.Path(fmt::format("{}.disk", ++last_number_)));
  fs::copy(original.folder, clone.folder);
  clone.token = original.token;
  clone.key = original.key;
  clone.certificate = original.certificate;
  return clone;
}

void World::Settle() {
  // A clone, or a host whose certificate has expired, needs a second stream.
  for (int attempt = 0; attempt < 3; ++attempt) {
    for (Machine& machine : machines) machine.Connect();
    for (bool moved = true; moved;) {
      moved = false;
      for (Machine& machine : machines) {
        machine.Speak();
        moved |= machine.DeliverUp();
      }
      for (std::optional<server::Hub>& hub : hubs_) {
        while (hub->Step(now)) moved = true;
      }
      for (Machine& machine : machines) {
        while (machine.DeliverDown()) moved = true;
      }
    }
  }
}

void World::Pass(absl::Duration time) {
  now += time;
  Settle();
}

v1::UsageAnswer World::Usage(const std::string& query) {
  return Must(Try<v1::GetUsageResponse, v1::GetUsageRequest>("query {" + query + "}")).answer();
}

v1::Host World::HostNamed(const std::string& name) {
  return Must(Try<v1::GetHostResponse, v1::GetHostRequest>("host: '" + name + "'")).host();
}

void World::SetList(const std::string& patch) {
  Must(Try<v1::SetListResponse, v1::SetListRequest>("patch {" + patch + "}"));
}

}  // namespace secateur::testing
