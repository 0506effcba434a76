#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include <absl/status/statusor.h>

#include "agent/accounting/totals.h"
#include "agent/exchange/courier.h"
#include "agent/pipeline/record.h"
#include "common/base/clock.h"
#include "common/sql/database.h"
#include "secateur/v1/activity.pb.h"
#include "secateur/v1/ledger.pb.h"
#include "secateur/v1/pricing.pb.h"

namespace secateur::agent {

// Queues a report for the server, inside the transaction that books it.
using ReportSink = std::function<absl::Status(sql::Connection&, const v1::Report&)>;

// One agent's accounts. A thread of its own prices the requests and commits them every second.
// While the database fails, the figures wait in memory. Thread-safe; only the RecordSink calls are
// fit for the request path. Each read includes every request that was booked before it.
class Account : public RecordSink {
 public:
  // `database` is borrowed. `outbox` is null on an agent with no server. Old figures are dropped by
  // `retention_time`, or if that is null by `clock`.
  static std::unique_ptr<Account> Start(sql::Database& database, Clock clock,
                                        ReportSink outbox = nullptr,
                                        const Clock& retention_time = nullptr);

  // Commits what is left, so `database` and `outbox` must still work.
  ~Account() override = default;

  // Both apply to the requests that end from now on.
  virtual void SetHostPricing(v1::PricingOverrides overrides) = 0;
  virtual void SetFleetPricing(v1::Pricing pricing) = 0;

  // Sends the pings that are due, and returns the time until it next has work. Blocks.
  virtual absl::Duration SendPings(Courier& courier) = 0;
  // Does that on a thread of its own, until StopPings. `courier` is borrowed for that long.
  virtual void StartPings(Courier& courier) = 0;
  virtual void StopPings() = 0;

  // OK means that all that was booked is on disk, and in the outbox.
  virtual absl::Status Commit() = 0;

  virtual Totals ReadTotals() = 0;
  // See Timeline::Read.
  virtual v1::Events ReadEvents(int64_t after, int64_t limit) = 0;
  virtual absl::StatusOr<v1::Sessions> ReadSessions(int64_t limit, int64_t offset) = 0;
  // INVALID_ARGUMENT for a bad query.
  virtual absl::StatusOr<v1::UsageAnswer> ReadUsage(const v1::UsageQuery& query) = 0;
};

}  // namespace secateur::agent
