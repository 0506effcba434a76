// One faulty agent can neither starve the others nor swell the database.

#include <random>

#include "tests/server/support/ledger_fixture.h"

namespace secateur::testing {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;

class FaultyHostTest : public LedgerTest {
 protected:
  // One micro, and 4 MB of evidence for the day that many days ago.
  v1::Report DayOfLongToolNames(int days_ago) const {
    const std::string padding(1000, 'x');
    v1::Report report = OneRequest(world_.now, 1);
    for (int i = 0; i < 4000; ++i) {
      v1::ToolRow& row = *report.add_tools();
      row.set_day(absl::ToUnixSeconds(world_.now - absl::Hours(24 * days_ago)));
      row.set_tool(padding + std::to_string(i));
    }
    return report;
  }

  // PostgreSQL's files also hold dead rows, until its next vacuum.
  int64_t DatabaseBytes() {
    return OnPostgres() ? Int("SELECT (SELECT SUM(LENGTH(cells)) FROM ledger) + "
                              "(SELECT COALESCE(SUM(LENGTH(body)), 0) FROM tool_evidence)")
                        : Int("PRAGMA page_count") * Int("PRAGMA page_size");
  }
};

TEST_F(FaultyHostTest, AnInvalidBatchIsFlaggedAndHoldsUpNothing) {
  a_.Spend(-5);
  a_.Commit(OneRequest(world_.now, 1, std::string(2000, 'x')));
  a_.Spend(7);
  world_.Settle();
  EXPECT_EQ(world_.Spend(), 7);
  EXPECT_THAT(world_.Usage().notes(), Contains(HasSubstr("not valid (a)")));
}

TEST_F(FaultyHostTest, NoNameThatAHostSendsFailsTheTransaction) {
  std::mt19937_64 random(1);
  const auto noise = [&](size_t size) {
    std::string text(size, ' ');
    for (char& c : text) c = static_cast<char>('a' + random() % 26);
    return text;
  };
  for (int i = 0; i < 40; ++i) a_.labels += (i == 0 ? "" : ",") + noise(250) + "=" + noise(250);
  v1::Report report = OneRequest(world_.now, 1, noise(1024));
  v1::LedgerKey& key = *report.mutable_rows(0)->mutable_key();
  key.set_endpoint(noise(1024));
  key.set_client(noise(1024));
  key.set_list(noise(1024));
  report.add_revisions()->set_list(noise(1024));
  a_.Commit(report);
  report.add_revisions()->set_list(std::string("a\0b", 3));
  b_.Commit(report);
  world_.Settle();
  EXPECT_EQ(world_.hub().counters().database_failures, 0);
  EXPECT_EQ(world_.Spend(), 1);
  EXPECT_THAT(world_.Usage().notes(), Contains(HasSubstr("not valid (b)")));
}

TEST_F(FaultyHostTest, AHostThatMakesUpEpochsAndLabelsStopsAddingRowsAndKeepsItsConfig) {
  world_.Settle();
  a_.Kill();
  const pki::HostCertificate certificate = Must(pki::ReadHostCertificate(a_.certificate));
  const auto rows = [&] {
    return Int(
        "SELECT (SELECT COUNT(*) FROM gaps) + (SELECT COUNT(*) FROM cursors) + "
        "(SELECT COUNT(*) FROM label_sets)");
  };
  const auto wire = std::make_shared<Wire>();
  auto greet = [&, stream = 1000, epoch = Int("SELECT epoch FROM hosts WHERE name = 'a'")](
                   const std::string& more) mutable {
    wire->down.clear();
    world_.hub().Open(++stream, wire, certificate, world_.now);
    world_.hub().Receive(
        stream, FromText<v1::ConnectRequest>(
                    fmt::format("hello {{ hostname: 'a' epoch: {} time: {} labels: 'n={}' {} }}",
                                epoch, absl::ToUnixSeconds(world_.now), stream, more)));
    while (world_.hub().Step(world_.now)) {
    }
    return stream;
  };
  const int stream = greet("");
  for (int day = 0; day < 17; ++day) {
    world_.now += absl::Seconds(3);
    v1::ConnectRequest request;
    v1::Batch& batch = *request.mutable_upload()->add_batches();
    batch.set_epoch(999);
    batch.set_sequence(day + 1);
    batch.set_report(DayOfLongToolNames(day).SerializeAsString());
    world_.hub().Receive(stream, request);
    world_.hub().Step(world_.now);
  }
  world_.now += absl::Seconds(30);
  const int64_t before = rows();
  greet("holdings { epoch: 12345 first_sequence: 9 killed: true }");
  EXPECT_EQ(rows(), before);
  EXPECT_EQ(wire->down.size(), 2) << "a welcome and a config";
}

TEST_F(FaultyHostTest, AHostHoldsOnlySoManyStreamsAndKeepsItsRealOne) {
  world_.Settle();
  const pki::HostCertificate certificate = Must(pki::ReadHostCertificate(a_.certificate));
  for (int stream = 1000; stream < 1100; ++stream) {
    world_.hub().Open(stream, std::make_shared<Wire>(), certificate, world_.now);
  }
  EXPECT_EQ(world_.hub().counters().streams, server::Hub::kMaxStreamsOfAHost + 1);
  EXPECT_FALSE(a_.wire().closed.has_value());
}

TEST_F(FaultyHostTest, EndlessModelNamesFoldIntoOneAndLoseNoMoney) {
  for (int batch = 0; batch < 10; ++batch) {
    v1::Report report;
    for (int i = 0; i < 1000; ++i) {
      report.MergeFrom(OneRequest(world_.now, 1, fmt::format("m{}-{}", batch, i)));
    }
    a_.Commit(report);
  }
  b_.Commit(OneRequest(world_.now, 5, "sound"));
  world_.Settle();
  Groups groups = SpendBy("group: 'model'");
  EXPECT_EQ(groups.size(), 502);
  EXPECT_EQ(groups["(other)"], 9500);
  EXPECT_EQ(groups["sound"], 5);
  EXPECT_LT(DatabaseBytes(), 1 << 20);
}

TEST_F(FaultyHostTest, AHostThatFloodsWaitsWhileOthersAreServed) {
  world_.Settle();
  for (int day = 0; day < 24; ++day) a_.Commit(DayOfLongToolNames(day));
  b_.Spend(1000);
  world_.SetList("name: 'l' remove { names: 'T' }");
  world_.Pass();
  EXPECT_LT(world_.Spend(), 1000 + 12) << "its share of time should have run out";
  EXPECT_GT(world_.Spend(), 1000);
  for (int i = 0; i < 10; ++i) world_.Pass(absl::Seconds(10));
  EXPECT_LT(DatabaseBytes(), 72 << 20);
  EXPECT_THAT(world_.HostNamed("a").error(), HasSubstr("more than the daily limit"));
  EXPECT_EQ(a_.config.policy().current().lists_size(), 1);

  for (int i = 0; i < 12; ++i) world_.Pass(absl::Hours(4));
  EXPECT_EQ(world_.Spend(), 1000 + 24) << "its figures should only have waited";
}

}  // namespace
}  // namespace secateur::testing
