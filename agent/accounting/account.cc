#include "agent/accounting/account.h"

#include <atomic>
#include <mutex>
#include <optional>
#include <random>

#include "agent/accounting/books.h"
#include "agent/accounting/inbox.h"
#include "agent/accounting/pings.h"
#include "agent/accounting/store.h"
#include "common/base/status.h"
#include "common/system/log.h"
#include "common/system/worker.h"

namespace secateur::agent {
namespace {

constexpr absl::Duration kCommitInterval = absl::Seconds(1);
// Counts of offered tools are bulky, so they are committed less often.
constexpr absl::Duration kOfferInterval = absl::Seconds(5);
constexpr absl::Duration kTidyInterval = absl::Hours(1);
// Keeps a report well under the size of message that a server takes.
constexpr int kRowsAReport = 1000;

// Hands `report` over in parts of at most kRowsAReport rows.
absl::Status Send(const v1::Report& report, const ReportSink& outbox, sql::Connection& connection) {
  std::vector<v1::Report> parts(1);
  parts[0].set_unbooked_requests(report.unbooked_requests());
  int rows = 0;
  const auto room = [&]() -> v1::Report& {
    if (rows++ == kRowsAReport) {
      parts.emplace_back();
      rows = 1;
    }
    return parts.back();
  };
  for (const v1::LedgerRow& row : report.rows()) *room().add_rows() = row;
  for (const v1::ToolRow& row : report.tools()) *room().add_tools() = row;
  for (const v1::RevisionRow& row : report.revisions()) *room().add_revisions() = row;
  for (const v1::Report& part : parts) RETURN_IF_ERROR(outbox(connection, part));
  return absl::OkStatus();
}

template <typename T, typename Query>
absl::StatusOr<T> ReadFrom(sql::Database& database, Query query) {
  absl::StatusOr<T> result;
  RETURN_IF_ERROR(database.Read([&](sql::Connection& connection) {
    result = query(connection);
    return result.status();
  }));
  return result;
}

class RunningAccount final : public Account {
 public:
  RunningAccount(sql::Database& database, Clock clock, ReportSink outbox,
                 const Clock& retention_time)
      : database_(database),
        clock_(std::move(clock)),
        retention_time_(retention_time ? retention_time : clock_),
        outbox_(std::move(outbox)),
        since_(clock_()),
        // Without what was stored, estimates start afresh; no figure is lost.
        books_(ReadFrom<v1::AccountState>(database_, LoadAccountState).value_or(v1::AccountState()),
               [this](const std::string& id) {
                 return ReadFrom<v1::ConversationMemory>(
                            database_, [&](sql::Connection& c) { return LoadMemory(c, id); })
                     .value_or(v1::ConversationMemory());
               }),
        worker_([this] { return Step(); }, absl::InfiniteDuration()) {}

  ~RunningAccount() override {
    pinger_.Stop();
    worker_.Stop();
    if (const absl::Status status = Store(true); !status.ok()) {
      log::Error("figures that were waiting to be stored are lost: {}", Message(status));
    }
  }

  bool WantsSample(const std::string& requested_model) override {
    return inbox_.GrantSample(requested_model, clock_());
  }

  void NoteFault(std::string_view what) override {
    log::Error("a request was relayed but not fully metered: {}", what);
  }
  CacheState* cache() override { return &books_.cache(); }

  void Book(RequestRecord record) override {
    const bool pauses = record.cache.levers.keep_warm.on();
    worker_.Wake(inbox_.Push(std::move(record)) ? absl::ZeroDuration() : kCommitInterval);
    if (pauses) pinger_.Wake(kCommitInterval);
  }

  absl::Duration SendPings(Courier& courier) override {
    while (!pinger_.stopping()) {
      auto lock = CatchUp();
      const std::optional<Ping> ping = books_.TakePing(clock_());
      if (!ping) break;
      lock.unlock();
      const PingResult result = SendPing(*ping, courier);
      lock.lock();
      books_.BookPing(*ping, result);
      worker_.Wake(kCommitInterval);
    }
    worker_.Wake(kCommitInterval);
    const auto lock = CatchUp();
    return books_.NextPingDue() - clock_();
  }

  void StartPings(Courier& courier) override {
    pinger_.Start([this, &courier] { return SendPings(courier); }, absl::InfiniteDuration());
  }

  void StopPings() override { pinger_.Stop(); }

  void SetHostPricing(v1::PricingOverrides overrides) override {
    const auto lock = CatchUp();
    books_.SetHostPricing(std::move(overrides));
  }

  void SetFleetPricing(v1::Pricing pricing) override {
    const auto lock = CatchUp();
    books_.SetFleetPricing(std::move(pricing));
  }

  absl::Status Commit() override { return Store(true); }

  Totals ReadTotals() override {
    const auto lock = CatchUp();
    Totals totals = books_.ReadTotals();
    totals.since = since_;
    totals.failed_commits = failed_commits_;
    return totals;
  }

  v1::Events ReadEvents(int64_t after, int64_t limit) override {
    const auto lock = CatchUp();
    v1::Events events = books_.timeline().Read(after, limit);
    events.set_since(absl::FormatTime("%Y-%m-%dT%H:%M:%E6SZ", since_, absl::UTCTimeZone()));
    return events;
  }

  absl::StatusOr<v1::Sessions> ReadSessions(int64_t limit, int64_t offset) override {
    Store(false).IgnoreError();
    return ReadFrom<v1::Sessions>(database_, [&](sql::Connection& connection) {
      return agent::ReadSessions(connection, limit, offset);
    });
  }

  absl::StatusOr<v1::UsageAnswer> ReadUsage(const v1::UsageQuery& query) override {
    const absl::Status stored = Store(false);
    auto answer = ReadFrom<v1::UsageAnswer>(database_, [&](sql::Connection& connection) {
      return agent::ReadUsage(connection, query, clock_());
    });
    if (!answer.ok()) return answer;
    if (!stored.ok()) {
      answer->set_late_hosts(1);
      answer->add_notes(fmt::format("The latest figures are not stored yet: {}", Message(stored)));
    }
    if (const int64_t unbooked = ReadTotals().unbooked; unbooked > 0) {
      answer->set_gap_hosts(1);
      answer->add_notes(
          fmt::format("{} requests since the agent started could not be booked.", unbooked));
    }
    return answer;
  }

 private:
  // Sleeps for good once all is stored.
  absl::Duration Step() {
    const absl::Time now = SteadyNow();
    if (now < next_commit_) {
      CatchUp();
      return next_commit_ - now;
    }
    next_commit_ = now + kCommitInterval;
    const bool with_offers = now >= next_offers_;
    if (!Store(with_offers).ok()) return kCommitInterval;
    if (!with_offers) return next_offers_ - now;
    next_offers_ = now + kOfferInterval;
    return absl::InfiniteDuration();
  }

  // Books what is in the inbox, and returns the lock on the books.
  std::unique_lock<std::mutex> CatchUp() {
    std::unique_lock lock(books_mutex_);
    books_.NoteUnbooked(inbox_.Take(taken_));
    for (const RequestRecord& record : taken_) {
      try {
        books_.Book(record);
      } catch (const std::exception&) {
        books_.NoteUnbooked(1);
      }
    }
    taken_.clear();
    return lock;
  }

  absl::Status Store(bool with_offers) {
    const std::lock_guard lock(store_mutex_);
    absl::Status status = unstored_ ? WriteUnstored() : absl::OkStatus();
    if (auto books_lock = CatchUp(); status.ok()) {
      Changes changes = books_.TakeChanges(with_offers);
      books_lock.unlock();
      if (!changes.empty()) {
        changes.state.set_commit_id(commit_ids_());
        unstored_ = std::move(changes);
        status = WriteUnstored();
      }
    }
    failed_commits_ += !status.ok();
    if (status.ok() == failing_) {
      failing_ = !failing_;
      if (failing_) {
        log::Warning("cannot store usage figures, so they are held in memory for now: {}{}",
                     Message(status),
                     absl::IsDataLoss(status) ? "; restart the agent to begin a new database" : "");
      } else {
        log::Info("figures are being stored again");
      }
    }
    return status;
  }

  absl::Status WriteUnstored() {
    const absl::Time now = clock_();
    const bool tidy = absl::AbsDuration(now - tidied_) >= kTidyInterval;
    RETURN_IF_ERROR(database_.Write([&](sql::Connection& connection) {
      if (failing_) {
        // A commit that reported failure may have reached the disk all the same.
        ASSIGN_OR_RETURN(const v1::AccountState stored, LoadAccountState(connection));
        if (stored.commit_id() == unstored_->state.commit_id()) return absl::OkStatus();
      }
      if (tidy) RETURN_IF_ERROR(DropOldAccounts(connection, retention_time_()));
      RETURN_IF_ERROR(StoreChanges(connection, *unstored_));
      return outbox_ ? Send(unstored_->report, outbox_, connection) : absl::OkStatus();
    }));
    if (tidy) tidied_ = now;
    unstored_.reset();
    return absl::OkStatus();
  }

  sql::Database& database_;
  const Clock clock_;
  const Clock retention_time_;
  const ReportSink outbox_;
  const absl::Time since_;
  Inbox inbox_;

  // Taken before `books_mutex_`.
  std::mutex store_mutex_;
  std::optional<Changes> unstored_;
  std::mt19937_64 commit_ids_{std::random_device()()};
  absl::Time tidied_ = absl::InfinitePast();
  bool failing_ = false;
  std::atomic<int64_t> failed_commits_ = 0;

  std::mutex books_mutex_;
  Books books_;
  std::vector<RequestRecord> taken_;

  // The worker's own.
  absl::Time next_commit_ = absl::InfinitePast();
  absl::Time next_offers_ = absl::InfinitePast();
  Worker worker_;
  Worker pinger_;
};

}  // namespace

std::unique_ptr<Account> Account::Start(sql::Database& database, Clock clock, ReportSink outbox,
                                        const Clock& retention_time) {
  return std::make_unique<RunningAccount>(database, std::move(clock), std::move(outbox),
                                          retention_time);
}

}  // namespace secateur::agent
