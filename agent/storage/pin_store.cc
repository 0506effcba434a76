#include "agent/storage/pin_store.h"

#include "agent/storage/database.h"
#include "common/base/status.h"
#include "common/sql/migrate.h"
#include "common/sql/sqlite.h"
#include "common/system/log.h"
#include "secateur/v1/pins.pb.h"

namespace secateur::agent {

std::span<const EmbeddedFile> PinMigrations();

namespace {

constexpr absl::Duration kGathering = absl::Milliseconds(250);
constexpr absl::Duration kAfterFailure = absl::Seconds(2);
constexpr absl::Duration kExpiryInterval = absl::Hours(1);

template <typename Message>
bool Parse(std::string_view bytes, Message& message) {
  return message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()));
}

// Also deletes the frozen lists (the table `editions`) that no pin uses any more.
absl::Status Load(sql::Connection& connection, PinBook& book) {
  bool damaged = false;
  absl::flat_hash_map<uint64_t, FrozenListsPtr> by_hash = {{0, NoLists()}};
  RETURN_IF_ERROR(connection.Query(
      "SELECT hash, rewrite_version, lists FROM editions", {}, [&](const sql::Row& row) {
        FrozenLists frozen{.hash = static_cast<uint64_t>(row.Int(0)),
                           .rewrite_version = static_cast<int>(row.Int(1))};
        damaged |= !Parse(row.View(2), frozen.lists);
        by_hash[row.Int(0)] = std::make_shared<const FrozenLists>(std::move(frozen));
      }));

  absl::flat_hash_set<uint64_t> used;
  v1::Pin pin;
  RETURN_IF_ERROR(connection.Query("SELECT id, pin FROM pins", {}, [&](const sql::Row& row) {
    damaged |= !Parse(row.View(1), pin) || !by_hash.contains(pin.edition());
    if (damaged) return;
    used.insert(pin.edition());
    book.Restore(row.Int(0), pin, by_hash[pin.edition()]);
  }));
  if (damaged) return absl::DataLossError("a stored pin cannot be read");

  for (const auto& [hash, frozen] : by_hash) {
    if (hash == 0 || used.contains(hash)) continue;
    RETURN_IF_ERROR(connection.Execute("DELETE FROM editions WHERE hash = ?", {hash}));
  }
  return absl::OkStatus();
}

absl::Status MigrateAndLoad(sql::Database& database, PinBook& book) {
  RETURN_IF_ERROR(sql::Migrate(database, PinMigrations()));
  return database.Write([&](sql::Connection& connection) { return Load(connection, book); });
}

absl::Status Save(sql::Connection& connection, const PinBook::Change& change,
                  absl::flat_hash_set<uint64_t>& stored_lists) {
  if (change.stored.empty())
    return connection.Execute("DELETE FROM pins WHERE id = ?", {change.id});
  const FrozenLists& frozen = *change.lists;
  if (!frozen.empty() && stored_lists.insert(frozen.hash).second) {
    RETURN_IF_ERROR(connection.Execute(
        "INSERT INTO editions VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
        {frozen.hash, frozen.rewrite_version, sql::Blob{frozen.lists.SerializeAsString()}}));
  }
  return connection.Execute(
      "INSERT INTO pins VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET pin = excluded.pin",
      {change.id, sql::Blob{change.stored}});
}

}  // namespace

absl::StatusOr<std::unique_ptr<PinStore>> PinStore::Open(const std::string& path, PinBook& book,
                                                         Clock clock) {
  std::unique_ptr<sql::Database> database = sql::OpenSqlite(path);
  absl::Status loaded = MigrateAndLoad(*database, book);
  if (!loaded.ok() && !MayPass(loaded)) return loaded;
  return std::unique_ptr<PinStore>(
      new PinStore(std::move(database), loaded.ok(), book, std::move(clock)));
}

PinStore::PinStore(std::unique_ptr<sql::Database> database, bool loaded, PinBook& book, Clock clock)
    : database_(std::move(database)), book_(book), clock_(std::move(clock)), loaded_(loaded) {
  book_.OnChange([this] { worker_.Wake(kGathering); });
  worker_.Start([this] { return Step(); });
}

PinStore::~PinStore() {
  worker_.Stop();
  Step();
  book_.OnChange(nullptr);
}

absl::Status PinStore::Flush() {
  const std::lock_guard lock(flush_mutex_);
  if (!loaded_) RETURN_IF_ERROR(MigrateAndLoad(*database_, book_));
  loaded_ = true;
  const std::vector<PinBook::Change> changes = book_.TakeChanges();
  if (changes.empty()) return absl::OkStatus();
  absl::Status status = database_->Write([&](sql::Connection& connection) {
    for (const PinBook::Change& change : changes) {
      RETURN_IF_ERROR(Save(connection, change, stored_lists_));
    }
    return absl::OkStatus();
  });
  if (!status.ok()) {
    stored_lists_.clear();
    book_.PutBack(changes);
  }
  return status;
}

absl::Duration PinStore::Step() {
  if (SteadyNow() >= next_expiry_) {
    book_.Expire(clock_());
    next_expiry_ = SteadyNow() + kExpiryInterval;
  }
  const absl::Status status = Flush();
  if (!status.ok() && !failing_) {
    log::Error(
        "cannot store which lists running conversations began with, so a restart would lose that: "
        "{}",
        Message(status));
  }
  failing_ = !status.ok();
  return failing_ ? kAfterFailure : next_expiry_ - SteadyNow();
}

}  // namespace secateur::agent
