#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <absl/time/time.h>

#include "common/rules/selector.h"
#include "common/sql/connection.h"

namespace secateur::server {

// Three heartbeats, and a little more.
inline constexpr absl::Duration kLongestSilence = absl::Seconds(100);

struct Host {
  // Stands for the host in the ledger.
  int64_t number = 0;
  // A digest of its key: random, and for good.
  std::string id;
  // Unique.
  std::string name;
  // What selectors match: the labels in force, and kNameLabel.
  Labels labels;
  // The labels in force, in the `label_sets` table.
  int64_t label_set = 0;

  // What the machine calls itself.
  std::string hostname;
  std::string token_id;
  std::string cloned_from;
  bool ephemeral = false;
  bool revoked = false;
  absl::Time enroll_time;

  // The process that last connected; 0 before the first.
  int64_t epoch = 0;
  // A stream changes it with each status that it stores. If the stream then finds another, the host
  // has connected elsewhere or the database has gone back in time.
  int64_t stamp = 0;
  bool streaming = false;
  absl::Time last_seen;
  // The server has all that the host committed before this.
  absl::Time reported_through;
  // A serialised v1::Hello, with the latest heartbeat and without the holdings.
  std::string hello;
  // What the server has against it, such as a wrong clock.
  std::string complaint;
  // An operator has said that it is gone, and it has not connected since.
  bool forgotten = false;

  // Its server may have died without saying that the stream ended, so it must also have been heard.
  bool IsConnected(absl::Time now) const;
  // Whether it is still expected to report.
  bool IsPresent(absl::Time now, absl::Duration forget_after) const;
};

// From the lowest rank to the highest.
struct LabelSources {
  Labels claimed;
  Labels token;
  Labels assigned;
};

// From `since` on, the host's labels were `label_set`.
struct LabelPeriod {
  int64_t since = 0;
  int64_t label_set = 0;
};

absl::StatusOr<bool> AnyHost(sql::Connection& db);
// By name or id.
absl::StatusOr<std::optional<Host>> FindHost(sql::Connection& db, std::string_view name_or_id);
// By name; those last seen before `since` are left out.
absl::StatusOr<std::vector<Host>> HostsSeenSince(sql::Connection& db, absl::Time since);
// By name: those for which Host::IsPresent holds.
absl::StatusOr<std::vector<Host>> HostsPresent(sql::Connection& db, absl::Time now,
                                               absl::Duration forget_after);
// Those that were last seen at `since` or later, and for which it does not.
absl::StatusOr<std::vector<Host>> HostsAbsent(sql::Connection& db, absl::Time since, absl::Time now,
                                              absl::Duration forget_after);
// Those last seen after `seen_after` that have not yet reported up to `time`.
absl::StatusOr<std::vector<Host>> HostsBehind(sql::Connection& db, absl::Time seen_after,
                                              absl::Time time);
// By name. `numbers` are in order.
absl::StatusOr<std::vector<Host>> HostsNumbered(sql::Connection& db,
                                                const std::vector<int64_t>& numbers);
// Those whose stream was never said to have ended, and that were last seen before `time`.
absl::StatusOr<std::vector<Host>> HostsSilentSince(sql::Connection& db, absl::Time time);
// Those relabelled or revoked after that Settings::change.
absl::StatusOr<std::vector<Host>> HostsChangedSince(sql::Connection& db, int64_t change);

// Stores the id, hostname, token, origin and `ephemeral` of `host`, and gives it a number and a
// name. It also gets the labels that were waiting for it.
absl::StatusOr<Host> AddHost(sql::Connection& db, const Host& host, const LabelSources& labels,
                             absl::Time now);

// Stores the hostname and the fields from `epoch` on, as Connection::WriteRow does.
absl::Status SaveStatus(sql::Connection& db, const Host& host);
// Whether the database still has the stamp of `host`.
absl::StatusOr<bool> HasStamp(sql::Connection& db, const Host& host);
void ExpectStamp(sql::Connection& db, const Host& host);

absl::Status MarkRevoked(sql::Connection& db, const Host& host);
absl::Status MarkForgotten(sql::Connection& db, const Host& host, absl::Time now);
// Whether a host of that hostname joined with that token and was revoked.
absl::StatusOr<bool> IsBarred(sql::Connection& db, std::string_view token_id,
                              std::string_view hostname);
absl::StatusOr<std::vector<std::string>> ClonesOf(sql::Connection& db, const Host& host);

absl::StatusOr<LabelSources> GetLabelSources(sql::Connection& db, const Host& host);
// Also updates `host`. The caller follows it with MarkHostChanged if a stream may need to know.
absl::Status SetLabels(sql::Connection& db, Host& host, const LabelSources& labels, absl::Time now);
// `change` is from MarkChanged.
absl::Status MarkHostChanged(sql::Connection& db, const Host& host, int64_t change);
// Oldest first, and never empty.
absl::StatusOr<std::vector<LabelPeriod>> LabelHistory(sql::Connection& db, const Host& host);
// The histories, by Host::number, of the hosts whose labels have changed at or after `time`.
using LabelHistories = std::map<int64_t, std::vector<LabelPeriod>>;
absl::StatusOr<LabelHistories> RelabelledSince(sql::Connection& db, int64_t time);
absl::StatusOr<Labels> GetLabelSet(sql::Connection& db, int64_t label_set);

}  // namespace secateur::server
