#include "server/store/clock.h"

#include "common/base/status.h"

namespace secateur::server {

absl::StatusOr<TrustedTime> GetTrustedTime(sql::Connection& db) {
  ASSIGN_OR_RETURN(const std::optional<std::string> state,
                   db.QueryText("SELECT state FROM trusted_time"));
  return TrustedTime::Parse(state.value_or(""));
}

absl::StatusOr<absl::Time> ObserveClock(sql::Connection& db, absl::Time now, absl::Duration ran) {
  ASSIGN_OR_RETURN(TrustedTime time, GetTrustedTime(db));
  if (time.empty()) {
    // An older version's database knows when it last heard from a host.
    ASSIGN_OR_RETURN(const std::optional<int64_t> heard,
                     db.QueryInt("SELECT MAX(last_seen) FROM hosts"));
    if (heard > 0) time.Observe(absl::FromUnixSeconds(heard.value_or(0)), absl::ZeroDuration());
  }
  time.Observe(now, ran);
  RETURN_IF_ERROR(db.Execute("UPDATE trusted_time SET state = ?", {time.ToString()}));
  return time.AtMost(now);
}

}  // namespace secateur::server
