#include <thread>

#include "common/sql/migrate.h"
#include "common/sql/sqlite/sqlite.h"
#include "tests/support/paths.h"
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

  testing::TempFolder folder_;
  std::unique_ptr<Database> database_ = OpenSqlite(folder_.Path("test.db"));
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
    EXPECT_FALSE(db.Execute("SELECT body FROM a WHERE n = ?").ok());
    return absl::OkStatus();
  }));
}

TEST_F(DatabaseTest, WritersInSeveralPoolsLoseNoUpdateAndAReaderKeepsItsSnapshot) {
  ASSERT_OK(MigrateTo(2));
  const std::unique_ptr<Database> other = OpenSqlite(folder_.Path("test.db"));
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

TEST_F(DatabaseTest, ACorruptFileIsDataLossAndIsNamed) {
  folder_.Write("test.db", std::string(5000, 'x'));
  EXPECT_TRUE(absl::IsDataLoss(MigrateTo(1)));
  EXPECT_THAT(testing::ErrorOf(MigrateTo(1)), HasSubstr("test.db"));
}

}  // namespace
}  // namespace secateur::sql
