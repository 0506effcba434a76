#include "server/store/settings.h"

#include "common/base/hash.h"
#include "secateur/v1/pricing.pb.h"
#include "server/store/messages.h"

namespace secateur::server {

absl::StatusOr<Settings> GetSettings(sql::Connection& db) {
  Settings settings;
  RETURN_IF_ERROR(db.Query("SELECT change, halt, move_generation, pricing_version FROM settings",
                           {}, [&](const sql::Row& row) {
                             settings = {.change = row.Int(0),
                                         .halt = static_cast<v1::Halt>(row.Int(1)),
                                         .move_generation = row.Int(2),
                                         .pricing_version = row.Text(3)};
                           }));
  return settings;
}

absl::StatusOr<int64_t> MarkChanged(sql::Connection& db) {
  ASSIGN_OR_RETURN(const std::optional<int64_t> change,
                   db.QueryInt("UPDATE settings SET change = change + 1 RETURNING change"));
  return change.value_or(0);
}

absl::Status SetHalt(sql::Connection& db, v1::Halt halt) {
  RETURN_IF_ERROR(db.Execute("UPDATE settings SET halt = ?", {static_cast<int>(halt)}));
  return MarkChanged(db).status();
}

absl::Status RaiseMoveGeneration(sql::Connection& db, absl::Time now) {
  // A count would start again from a restored backup's, below what agents have seen.
  ASSIGN_OR_RETURN(const Settings settings, GetSettings(db));
  RETURN_IF_ERROR(db.Execute("UPDATE settings SET move_generation = ?",
                             {std::max(settings.move_generation + 1, absl::ToUnixSeconds(now))}));
  return MarkChanged(db).status();
}

absl::StatusOr<v1::Pricing> GetPricing(sql::Connection& db) {
  ASSIGN_OR_RETURN(const auto pricing,
                   QueryMessage<v1::Pricing>(db, "SELECT pricing FROM settings"));
  return pricing.value_or(v1::Pricing());
}

absl::Status SetPricing(sql::Connection& db, const v1::Pricing& pricing) {
  const std::string bytes = pricing.SerializeAsString();
  RETURN_IF_ERROR(db.Execute("UPDATE settings SET pricing = ?, pricing_version = ?",
                             {sql::Blob{bytes}, VersionOf(bytes)}));
  return MarkChanged(db).status();
}

absl::StatusOr<std::string> GetAuthority(sql::Connection& db) {
  ASSIGN_OR_RETURN(const auto fingerprint, db.QueryText("SELECT authority FROM settings"));
  return fingerprint.value_or("");
}

absl::Status SetAuthority(sql::Connection& db, std::string_view fingerprint) {
  return db.Execute("UPDATE settings SET authority = ?", {fingerprint});
}

std::string VersionOf(std::string_view bytes) { return fmt::format("{:012x}", Hash(bytes) >> 16); }

}  // namespace secateur::server
