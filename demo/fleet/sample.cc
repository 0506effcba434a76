#include "demo/fleet/sample.h"

#include <filesystem>

#include <absl/time/clock.h>

#include "common/protos/protojson.h"
#include "demo/fleet/story.h"
#include "demo/fleet/traffic.h"
#include "server/admin/handlers.h"
#include "server/fleet/view.h"
#include "server/ledger/ingest.h"
#include "server/rollout/driver.h"
#include "server/runtime/credentials.h"
#include "server/store/database.h"
#include "server/store/settings.h"

namespace secateur::sample {
namespace {

constexpr int kDays = 30;
constexpr absl::Duration kDay = absl::Hours(24);
constexpr const char* kOperator = "platform-team";

struct Member {
  Persona persona;
  server::Host host;
};

// The sample's month, on a clock of its own.
class Month {
 public:
  Month(sql::Database& database, absl::Time start, absl::Time end)
      : database_(database), now_(start), end_(end) {
    server::AddHandlers(api_);
  }

  absl::Status Enrol(int count) {
    return database_.Write([&](sql::Connection& db) -> absl::Status {
      for (int index = 0; index < count; ++index) {
        Persona persona = PersonaOf(index);
        const server::Host host{.id = server::VersionOf(persona.name),
                                .hostname = persona.name,
                                .token_id = std::string(kTokenId)};
        ASSIGN_OR_RETURN(server::Host added, AddHost(db, host, {.token = persona.labels}, now_));
        members_.push_back({std::move(persona), std::move(added)});
      }
      return absl::OkStatus();
    });
  }

  absl::Status PlayDay(int days_ago) {
    RETURN_IF_ERROR(driver_.Tick());
    for (const OperatorCall& step : Story()) {
      if (step.days_ago == days_ago) RETURN_IF_ERROR(Do(step));
    }
    RETURN_IF_ERROR(database_.Write([&](sql::Connection& db) { return BookDay(db); }));
    now_ += kDay;
    return absl::OkStatus();
  }

 private:
  absl::Status Do(const OperatorCall& step) {
    const server::Api::Method& method = api_.methods().find(step.rpc)->second;
    const auto request = method.NewRequest();
    RETURN_IF_ERROR(FromJson(step.request, *request));
    const std::unique_ptr<server::Api::Message> response(
        google::protobuf::MessageFactory::generated_factory()
            ->GetPrototype(method.descriptor->output_type())
            ->New());
    return api_.Act(kOperator,
                    [&](server::Call& call) { return method.handle(call, *request, *response); });
  }

  absl::Status BookDay(sql::Connection& db) {
    ASSIGN_OR_RETURN(auto view, server::FleetView::Load(db));
    ASSIGN_OR_RETURN(v1::Pricing fleet_prices, server::GetPricing(db));
    pricing::Catalog prices({}, std::move(fleet_prices));
    server::Ingest ingest(db, end_);
    ++sequence_;
    for (auto& [persona, host] : members_) {
      const absl::Time until = std::min(now_ + kDay, end_ - kDay * persona.days_away);
      if (until <= now_) continue;
      v1::Upload upload;
      v1::Batch& batch = *upload.add_batches();
      batch.set_epoch(host.number);
      batch.set_sequence(sequence_);
      batch.set_time(absl::ToUnixSeconds(until));
      batch.set_report(MakeUpReport(persona, view.ConfigFor(host)->policy().current(), now_, until,
                                    prices, random_)
                           .SerializeAsString());
      const server::Source source{.host = host.number, .labels = {{0, host.label_set}}};
      RETURN_IF_ERROR(ingest.Take(source, upload).status());
      host.last_seen = host.reported_through = until;
      RETURN_IF_ERROR(server::SaveStatus(db, host));
    }
    return ingest.Finish();
  }

  sql::Database& database_;
  absl::Time now_;
  const absl::Time end_;
  server::FleetPolicy fleet_;
  server::Api api_{database_, fleet_, [this] { return now_; }, nullptr};
  rollout::Driver driver_{database_, fleet_, [this] { return now_; }};
  std::vector<Member> members_;
  int64_t sequence_ = 0;
  std::mt19937_64 random_{1};  // NOLINT(*-random-generator-seed): the same month every time.
};

}  // namespace

absl::Status Seed(const std::string& data_folder, int hosts) {
  if (std::filesystem::exists(server::DatabasePath(data_folder))) {
    return absl::FailedPreconditionError(
        fmt::format("{} holds a database; sample data needs a folder of its own", data_folder));
  }
  const absl::Time now = absl::Now();
  ASSIGN_OR_RETURN(const auto database, server::OpenServerDatabase(data_folder, now));
  RETURN_IF_ERROR(server::LoadAuthority(data_folder, /*is_new_fleet=*/true, now).status());

  // The operators do their work at the start of the day, in UTC.
  const absl::TimeZone utc = absl::UTCTimeZone();
  const absl::Duration morning = absl::Hours(7);
  const absl::Time today = absl::FromCivil(absl::ToCivilDay(now - morning, utc), utc) + morning;
  Month month(*database, today - kDay * kDays, now);
  RETURN_IF_ERROR(month.Enrol(hosts));
  for (int days_ago = kDays; days_ago >= 0; --days_ago) RETURN_IF_ERROR(month.PlayDay(days_ago));
  return absl::OkStatus();
}

}  // namespace secateur::sample
