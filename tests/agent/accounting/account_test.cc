#include "agent/accounting/account.h"

#include <atomic>
#include <thread>

#include <absl/time/clock.h>

#include "agent/accounting/inbox.h"
#include "agent/storage/database.h"
#include "common/ledger/counts.h"
#include "tests/agent/accounting/records.h"
#include "tests/support/paths.h"
#include "tests/support/proto.h"
#include "tests/support/status.h"

namespace secateur::agent {
namespace {

using testing::Pruned;

// 2.5 micros, so that every other request carries a fraction.
constexpr pricing::Tokens kOdd{.cache_read = 5};

class AccountTest : public ::testing::Test {
 protected:
  enum Fault { kNone, kRefuse, kStoreButReportFailure };

  AccountTest() { Start(); }

  void Start() {
    account_.reset();
    account_ = Account::Start(
        *database_, [this] { return testing::Noon() + absl::Hours(24 * days_); },
        [this](sql::Connection& connection, const v1::Report& report) {
          if (fault_ == kRefuse) return absl::ResourceExhaustedError("the disk is full");
          RETURN_IF_ERROR(connection.Execute("INSERT INTO sent VALUES (?)",
                                             {sql::Blob{report.SerializeAsString()}}));
          if (fault_ == kNone) return absl::OkStatus();
          RETURN_IF_ERROR(connection.RunScript("COMMIT; BEGIN"));
          return absl::UnavailableError("I/O error");
        });
  }

  std::vector<v1::Report> Sent() {
    std::vector<v1::Report> reports;
    EXPECT_OK(database_->Read([&](sql::Connection& connection) {
      return connection.Query("SELECT report FROM sent", {}, [&](const sql::Row& row) {
        reports.emplace_back().ParseFromString(row.Text(0));
      });
    }));
    return reports;
  }

  void ExpectCostEverywhere(int64_t micros) {
    EXPECT_EQ(account_->ReadUsage({})->totals().cost_micros(), micros);
    int64_t sessions = 0;
    const v1::Sessions all = account_->ReadSessions(10'000, 0).value();
    for (const v1::Session& session : all.sessions()) sessions += session.cost_micros();
    EXPECT_EQ(sessions, micros);
    v1::Counts sent;
    for (const v1::Report& report : Sent()) {
      for (const v1::LedgerRow& row : report.rows()) ledger::Add(row.counts(), sent);
    }
    EXPECT_EQ(sent.cost_micros(), micros);
  }

  static std::unique_ptr<sql::Database> Open(const std::string& folder) {
    auto database = OpenAgentDatabase(folder).value();
    EXPECT_OK(database->Write(
        [](sql::Connection& c) { return c.RunScript("CREATE TABLE sent (report BLOB)"); }));
    return database;
  }

  testing::TempFolder folder_;
  std::unique_ptr<sql::Database> database_ = Open(folder_.path());
  std::atomic<int> days_ = 0;
  std::atomic<Fault> fault_ = kNone;
  std::unique_ptr<Account> account_;
};

TEST_F(AccountTest, CommitsByItself) {
  account_->Book(Pruned(kOdd));
  const absl::Time deadline = absl::Now() + absl::Seconds(60);
  while (Sent().empty() && absl::Now() < deadline) absl::SleepFor(absl::Milliseconds(20));
  EXPECT_FALSE(Sent().empty());
}

TEST_F(AccountTest, RestartsLoseNeitherARequestNorAFraction) {
  for (int i = 0; i < 4; ++i) {
    account_->Book(Pruned(kOdd));
    Start();
  }
  ExpectCostEverywhere(10);
  int64_t conversations = 0;
  for (const v1::Report& report : Sent()) {
    for (const v1::ToolRow& row : report.tools())
      conversations += row.tool() == "Read" ? row.conversations() : 0;
  }
  EXPECT_EQ(conversations, 1);
}

TEST_F(AccountTest, FiguresWaitOutStorageTroubleAndCountOnce) {
  int64_t micros = 0;
  for (const Fault fault : {kRefuse, kStoreButReportFailure}) {
    fault_ = fault;
    for (int i = 0; i < 4; ++i) {
      account_->Book(Pruned(kOdd));
      const absl::Status status = account_->Commit();
      if (fault == kRefuse) {
        EXPECT_FALSE(status.ok());
      }
    }
    if (fault == kRefuse) {
      EXPECT_EQ(account_->ReadUsage({})->late_hosts(), 1);
    }
    fault_ = kNone;
    EXPECT_OK(account_->Commit());
    ExpectCostEverywhere(micros += 10);
  }
  EXPECT_GT(account_->ReadTotals().failed_commits, 4);
}

TEST_F(AccountTest, TakesRequestsFromManyThreadsAndSplitsLargeReports) {
  std::vector<std::jthread> threads;
  for (int thread = 0; thread < 4; ++thread) {
    threads.emplace_back([this, thread] {
      for (int i = 0; i < 1000; ++i) {
        RequestRecord record = Pruned(kOdd, i == 0 ? "" : fmt::format("{}-{}", thread, i));
        record.end -= absl::Minutes(i);
        account_->Book(std::move(record));
      }
    });
  }
  threads.clear();
  ExpectCostEverywhere(10'000);
  for (const v1::Report& report : Sent()) {
    EXPECT_LE(report.rows_size() + report.tools_size() + report.revisions_size(), 1000);
  }
}

TEST_F(AccountTest, NewPricesApplyOnlyFromThenOnAndResetNothing) {
  account_->Book(Pruned({.input = 1000}));
  account_->SetHostPricing(
      testing::FromText<v1::PricingOverrides>("endpoints { multiplier_millionths: 500000 }"));
  account_->Book(Pruned({.input = 1000}));
  const v1::Counts counts = account_->ReadTotals().counts;
  EXPECT_EQ(counts.cost_micros(), 5000 + 2500);
  EXPECT_EQ(counts.configured_rate_requests(), 1);
}

TEST_F(AccountTest, OldSessionsGoAndTheirDollarsStay) {
  account_->Book(Pruned({.input = 1000}, "old"));
  ASSERT_OK(account_->Commit());
  days_ = 40;
  RequestRecord record = Pruned({.input = 1000}, "new");
  record.end += absl::Hours(24 * days_);
  account_->Book(record);
  EXPECT_EQ(account_->ReadSessions(10, 0)->total(), 1);
  EXPECT_EQ(
      account_->ReadUsage(testing::FromText<v1::UsageQuery>("window: '60d' tz: 'Asia/Kolkata'"))
          ->totals()
          .cost_micros(),
      10'000);
}

TEST(InboxTest, IsBoundedInRecordsTextAndSamples) {
  Inbox inbox;
  RequestRecord large = Pruned(kOdd);
  large.prompt_sample = std::string(Inbox::kMaxTextBytes, 'x');
  inbox.Push(std::move(large));
  RequestRecord other = Pruned(kOdd);
  other.manifest = testing::ManifestOf({"A", "B"});
  for (size_t i = 0; i < Inbox::kMaxRecords; ++i) inbox.Push(other);
  std::vector<RequestRecord> records;
  EXPECT_EQ(inbox.Take(records), 1);
  EXPECT_EQ(records.size(), Inbox::kMaxRecords);
  EXPECT_EQ(records.back().manifest, nullptr);
  EXPECT_TRUE(records.back().usage);

  int granted = 0;
  for (int second = 0; second < 100; ++second)
    granted += inbox.GrantSample("m", testing::Noon() + absl::Seconds(second));
  EXPECT_EQ(granted, 17);
}

}  // namespace
}  // namespace secateur::agent
