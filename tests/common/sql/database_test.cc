#include <atomic>
#include <filesystem>
#include <thread>

#include "common/sql/migrate.h"
#include "common/sql/postgres.h"
#include "common/sql/postgres_watch.h"
#include "common/sql/sqlite.h"
#include "tests/support/paths.h"
#include "tests/support/postgres/postgres.h"
#include "tests/support/status.h"

namespace secateur::sql {
namespace {

using ::testing::HasSubstr;

constexpr EmbeddedFile kMigrations[] = {
    {"0001_a.sql", "CREATE TABLE a (n BIGINT PRIMARY KEY, body BLOB NOT NULL)"},
    {"0002_b.sql", "CREATE TABLE b (n BIGINT); INSERT INTO b VALUES (0)"},
    {"0003_bad.sql", "CREATE TABLE c (n BIGINT); nonsense"}};

class DatabaseTest : public ::testing::Test {
 protected:
  absl::Status MigrateTo(size_t count, const std::function<absl::Status()>& before = nullptr) {
    return Migrate(*database_, std::span(kMigrations, count), before);
  }

  absl::StatusOr<int64_t> Int(std::string_view sql) {
    std::optional<int64_t> value;
    RETURN_IF_ERROR(database_->Read([&](Connection& db) -> absl::Status {
      ASSIGN_OR_RETURN(value, db.QueryInt(sql));
      return absl::OkStatus();
    }));
    return value.value_or(-1);
  }

  std::unique_ptr<Database> Open() {
    return url_.empty() ? OpenSqlite(folder_.Path("test.db")) : *OpenPostgres(url_);
  }

  testing::TempFolder folder_;
  const std::string url_ = testing::TestDatabaseUrl();
  std::unique_ptr<Database> database_ = Open();
};

class PostgresTest : public DatabaseTest {
 protected:
  void SetUp() override {
    if (!testing::OnPostgres()) GTEST_SKIP();
    ASSERT_OK(MigrateTo(2));
  }
};

TEST_F(DatabaseTest, AFailureUndoesTheWholeTransaction) {
  ASSERT_OK(MigrateTo(1));
  const absl::Status status = database_->Write([](Connection& db) {
    RETURN_IF_ERROR(db.Execute("INSERT INTO a VALUES (?, ?)", {1, Blob{}}));
    return db.Execute("INSERT INTO a VALUES (?, ?)", {1, Blob{}});
  });
  EXPECT_TRUE(absl::IsAlreadyExists(status)) << status;
  EXPECT_EQ(*Int("SELECT COUNT(*) FROM a"), 0);
}

TEST_F(DatabaseTest, ValuesStayValues) {
  ASSERT_OK(MigrateTo(1));
  const std::string awkward("'); DROP TABLE a; --\0\xff", 22);
  ASSERT_OK(database_->Write([&](Connection& db) {
    RETURN_IF_ERROR(db.Execute("INSERT INTO a VALUES (?, ?)", {INT64_MIN, Blob{awkward}}));
    EXPECT_EQ(**db.QueryText("SELECT body FROM a WHERE n = ?", {INT64_MIN}), awkward);
    EXPECT_EQ(*db.QueryInt("SELECT n FROM a WHERE body = ?", {Blob{awkward}}), INT64_MIN);
    EXPECT_EQ(*db.QueryText("SELECT '? TEXT ' || ?", {"BLOB"}), "? TEXT BLOB");
    EXPECT_EQ(*db.QueryInt("SELECT -1"), -1);
    return absl::OkStatus();
  }));
  EXPECT_TRUE(absl::IsInternal(Int("SELECT body FROM a WHERE n = ?").status()));
}

TEST_F(DatabaseTest, WritersInSeveralPoolsLoseNoUpdateAndAReaderKeepsItsSnapshot) {
  ASSERT_OK(MigrateTo(2));
  const std::unique_ptr<Database> other = Open();
  ASSERT_OK(database_->Read([&](Connection& reader) {
    EXPECT_EQ(*reader.QueryInt("SELECT n FROM b"), 0);
    std::vector<std::thread> threads;
    for (Database* pool : {database_.get(), database_.get(), other.get()}) {
      threads.emplace_back([pool] {
        for (int i = 0; i < 20; ++i) {
          EXPECT_OK(pool->Write([](Connection& db) {
            return db.Execute("UPDATE b SET n = ?", {**db.QueryInt("SELECT n FROM b") + 1});
          }));
        }
      });
    }
    for (std::thread& thread : threads) thread.join();
    EXPECT_EQ(*reader.QueryInt("SELECT n FROM b"), 0);
    return absl::OkStatus();
  }));
  EXPECT_EQ(*Int("SELECT n FROM b"), 60);
}

TEST_F(DatabaseTest, OnlyAnUpgradeCallsTheHookAndItsFailureStopsIt) {
  const auto refuse = [] { return absl::UnavailableError("no backup"); };
  EXPECT_OK(MigrateTo(1, refuse));
  EXPECT_OK(MigrateTo(1, refuse));
  EXPECT_EQ(MigrateTo(2, refuse), refuse());
  EXPECT_FALSE(Int("SELECT n FROM b").ok());
}

TEST_F(DatabaseTest, ABadMigrationChangesNothing) {
  ASSERT_OK(MigrateTo(1));
  EXPECT_THAT(testing::ErrorOf(MigrateTo(3)), HasSubstr("0003_bad.sql"));
  EXPECT_FALSE(Int("SELECT n FROM b").ok());
}

TEST_F(DatabaseTest, ANewerDatabaseIsRefused) {
  ASSERT_OK(MigrateTo(2));
  EXPECT_THAT(testing::ErrorOf(MigrateTo(1)), HasSubstr("a newer secateur wrote this database"));
}

TEST_F(DatabaseTest, ManyThatStartTogetherMigrateOnce) {
  if (url_.empty()) {
    ASSERT_OK(MigrateTo(0));
  }
  std::vector<std::jthread> servers;
  for (int i = 0; i < 6; ++i) {
    servers.emplace_back([this] { EXPECT_OK(Migrate(*Open(), std::span(kMigrations, 2))); });
  }
  servers.clear();
  EXPECT_EQ(*Int("SELECT COUNT(*) FROM b"), 1);
}

TEST_F(DatabaseTest, TextSortsByItsBytes) {
  ASSERT_OK(database_->Write([](Connection& db) {
    RETURN_IF_ERROR(db.RunScript("CREATE TABLE t (s TEXT); INSERT INTO t VALUES ('a'), ('B')"));
    EXPECT_EQ(*db.QueryText("SELECT s FROM t ORDER BY s"), "B");
    return absl::OkStatus();
  }));
}

TEST_F(DatabaseTest, ALongScanMayAskOtherThingsOnItsWayAndAnExpectedAnswerServesOnce) {
  ASSERT_OK(MigrateTo(2));
  ASSERT_OK(database_->Write([](Connection& db) {
    for (int n = 1; n <= 4000; ++n) {
      RETURN_IF_ERROR(db.Execute("INSERT INTO a VALUES (?, ?)", {n, Blob{std::string(n, 'x')}}));
    }
    int64_t sum = 0;
    RETURN_IF_ERROR(db.Scan("SELECT n, body FROM a WHERE n > ?", {0}, [&](const Row& row) {
      sum += std::ssize(row.View(1));
      if (row.Int(0) % 1000 == 0) sum += **db.QueryInt("SELECT ? + 1", {row.Int(0)});
    }));
    EXPECT_EQ(sum, 4000 * 4001 / 2 + 10'004);
    constexpr std::string_view kSelect = "SELECT n FROM b WHERE n >= ?";
    db.Expect(kSelect, {0});
    EXPECT_EQ(*db.QueryInt(kSelect, {0}), 0);
    RETURN_IF_ERROR(db.Execute("UPDATE b SET n = 1"));
    EXPECT_EQ(*db.QueryInt(kSelect, {0}), 1);
    db.Expect(kSelect, {0});
    return db.Execute("UPDATE b SET n = 2");
  }));
  ASSERT_OK(database_->Write([](Connection& db) {
    EXPECT_EQ(*db.QueryInt("SELECT n FROM b WHERE n >= ?", {0}), 2);
    return absl::OkStatus();
  }));
}

TEST_F(DatabaseTest, RowsWrittenTogetherAreSeenByEachLaterRead) {
  ASSERT_OK(MigrateTo(1));
  constexpr std::string_view kSelect = "SELECT body FROM a WHERE n = ?";
  constexpr std::string_view kPut =
      "INSERT INTO a VALUES (?, ?) ON CONFLICT (n) DO UPDATE SET body = excluded.body";
  // More than goes in one statement.
  const auto part = [](int n) { return std::string(n * 100, static_cast<char>(n)); };
  ASSERT_OK(database_->Write([&](Connection& db) {
    for (int round = 0; round < 3; ++round) {
      for (int n = 0; n < 200; ++n) db.Expect(kSelect, {n});
      for (int n = 199; n >= 0; --n) {
        ASSIGN_OR_RETURN(const std::optional<std::string> before, db.QueryText(kSelect, {n}));
        EXPECT_EQ(before.has_value(), round > 0);
        const std::string body = before.value_or("") + part(n);
        RETURN_IF_ERROR(round == 1
                            ? db.WriteRow("UPDATE a SET body = ?2 WHERE n = ?1", {n, Blob{body}})
                            : db.WriteRow(kPut, {n, Blob{body}}));
      }
    }
    EXPECT_EQ(*db.QueryText(kSelect, {0}), "");
    EXPECT_EQ(*db.QueryText(kSelect, {7}), part(7) + part(7) + part(7));
    db.Expect("SELECT n FROM a WHERE n < ?", {5});
    int rows = 0;
    RETURN_IF_ERROR(db.Query("SELECT n FROM a WHERE n < ?", {5}, [&](const Row&) { ++rows; }));
    EXPECT_EQ(rows, 5);
    return db.WriteRow(kPut, {200, Blob{"x"}});
  }));
  EXPECT_EQ(*Int("SELECT CAST(SUM(LENGTH(body)) AS BIGINT) FROM a"), 3 * 100 * 199 * 100 + 1);
}

TEST_F(DatabaseTest, ARowThatCannotBeWrittenUndoesTheOthers) {
  ASSERT_OK(MigrateTo(1));
  EXPECT_TRUE(absl::IsAlreadyExists(database_->Write([](Connection& db) {
    for (const int n : {1, 2, 1}) {
      RETURN_IF_ERROR(db.WriteRow("INSERT INTO a VALUES (?, ?)", {n, Blob{}}));
    }
    return absl::OkStatus();
  })));
  EXPECT_EQ(*Int("SELECT COUNT(*) FROM a"), 0);
}

TEST_F(DatabaseTest, WritersAlongsideLoseNoUpdateOnceTheyExclude) {
  ASSERT_OK(MigrateTo(2));
  std::vector<std::jthread> threads;
  for (const auto write :
       {&Database::WriteAlongside, &Database::WriteAlongside, &Database::Write}) {
    threads.emplace_back([write, pool = Open()] {
      for (int i = 0; i < 50; ++i) {
        EXPECT_OK(std::invoke(write, *pool, [&](Connection& db) {
          if (write != &Database::Write) RETURN_IF_ERROR(db.Exclude());
          return db.Execute("UPDATE b SET n = ?", {**db.QueryInt("SELECT n FROM b") + 1});
        }));
      }
    });
  }
  threads.clear();
  EXPECT_EQ(*Int("SELECT n FROM b"), 150);
}

TEST_F(PostgresTest, WritersAlongsideDoNotWaitForEachOther) {
  EXPECT_OK(database_->WriteAlongside([&](Connection&) {
    return Open()->WriteAlongside([](Connection& db) { return db.Execute("UPDATE b SET n = 7"); });
  }));
  EXPECT_EQ(*Int("SELECT n FROM b"), 7);
}

TEST_F(PostgresTest, ARestartCostsNoTransactionAfterItAndWakesTheWatcher) {
  std::atomic<int> wakes = 0;
  const auto watch = WatchPostgres(url_, "news", [&] { ++wakes; });
  const auto notify = [&] {
    return database_->Write([](Connection& db) { return db.Execute("NOTIFY news"); });
  };
  ASSERT_TRUE(testing::WaitUntil([&] { return wakes == 1; }));
  ASSERT_OK(notify());
  EXPECT_TRUE(testing::WaitUntil([&] { return wakes == 2; }));
  EXPECT_EQ(*Int("SELECT n FROM b"), 0);

  testing::Postgres::Shared().Stop(SIGQUIT);
  EXPECT_TRUE(absl::IsUnavailable(Open()->Read([](Connection&) { return absl::OkStatus(); })));
  testing::Postgres::Shared().Start();
  EXPECT_TRUE(testing::WaitUntil([&] { return wakes == 3; }));
  EXPECT_EQ(*Int("SELECT n FROM b"), 0);
  ASSERT_OK(notify());
  EXPECT_TRUE(testing::WaitUntil([&] { return wakes == 4; }));
}

TEST_F(PostgresTest, NoErrorQuotesThePassword) {
  const std::string place = url_.substr(url_.find('@'));
  for (const std::string& url :
       {"postgres://secateur:hunter2" + place, "postgres://secateur:a@hunter2" + place,
        "postgres://secateur:hunter2/b" + place, "postgres://secateur:hunter2%" + place,
        "postgres://secateur:hunter2" + place + "?nonsense=1", "mysql://a:hunter2" + place}) {
    const absl::StatusOr<std::unique_ptr<Database>> opened = OpenPostgres(url);
    const absl::Status status = opened.ok() ? Migrate(**opened, {}) : opened.status();
    EXPECT_FALSE(status.ok()) << url;
    EXPECT_THAT(testing::ErrorOf(status), ::testing::Not(HasSubstr("hunter2")));
  }
}

TEST_F(PostgresTest, ADatabaseThatCannotHoldEveryNameIsRefused) {
  const std::string url = testing::Postgres::Shared().NewDatabase(
      "TEMPLATE template0 ENCODING 'LATIN1' LOCALE_PROVIDER libc LOCALE 'C'");
  EXPECT_THAT(testing::ErrorOf(Migrate(**OpenPostgres(url), {})), HasSubstr("ENCODING 'UTF8'"));
}

TEST_F(DatabaseTest, ReadersThatAlwaysOverlapDoNotLetTheLogGrowWithoutEnd) {
  if (testing::OnPostgres()) GTEST_SKIP();
  ASSERT_OK(MigrateTo(1));
  std::atomic<int> begun = 0;
  // Each stays until the other has begun a later read.
  const auto read = [&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      EXPECT_OK(database_->Read([&](Connection& db) {
        RETURN_IF_ERROR(db.QueryInt("SELECT n FROM a").status());
        const int own = ++begun;
        do {
          std::this_thread::sleep_for(std::chrono::milliseconds(50));
        } while (begun == own && !stop.stop_requested());
        return absl::OkStatus();
      }));
    }
  };
  const std::jthread first(read), second(read);
  for (int i = 0; i < 40; ++i) {
    ASSERT_OK(database_->Write([&](Connection& db) {
      return db.Execute("REPLACE INTO a VALUES (1, ?)",
                        {Blob{std::string(4 << 20, static_cast<char>(i))}});
    }));
  }
  EXPECT_LT(std::filesystem::file_size(folder_.Path("test.db-wal")), 140 << 20);
}

TEST_F(DatabaseTest, AFileMayHaveAnyName) {
  const std::string path = folder_.path() + "//file:a?mode=ro#%41.db";
  ASSERT_OK(Migrate(*OpenSqlite(path), std::span(kMigrations, 1)));
  EXPECT_THAT(testing::Contents(path), HasSubstr("CREATE TABLE a"));
}

TEST_F(DatabaseTest, ACorruptFileIsDataLossAndIsNamed) {
  if (testing::OnPostgres()) GTEST_SKIP();
  folder_.Write("test.db", std::string(5000, 'x'));
  EXPECT_TRUE(absl::IsDataLoss(MigrateTo(1)));
  EXPECT_THAT(testing::ErrorOf(MigrateTo(1)), HasSubstr("test.db"));
}

}  // namespace
}  // namespace secateur::sql
