#include "server/store/hosts.h"

#include <algorithm>
#include <iterator>

#include "common/base/status.h"
#include "server/store/settings.h"
#include "server/store/waiting_labels.h"

namespace secateur::server {
namespace {

// A throwaway agent that has enrolled is given this long to connect.
constexpr absl::Duration kEphemeralGrace = absl::Minutes(1);

constexpr std::string_view kSelectStamp = "SELECT stamp FROM hosts WHERE number = ?";

constexpr std::string_view kByNumber = "number = ?";
// More are read all at once.
constexpr size_t kMaxHostLookUps = 10'000;

std::string SelectHosts(std::string_view condition) {
  return fmt::format(
      "SELECT number, hosts.id, name, labels, label_set, hostname, token_id, cloned_from, "
      "ephemeral, revoked, enroll_time, epoch, streaming, last_seen, reported_through, hello, "
      "complaint, stamp, forget_time FROM hosts JOIN label_sets ON label_sets.id = label_set WHERE "
      "{}",
      condition);
}

absl::StatusOr<std::vector<Host>> HostsWhere(sql::Connection& db, std::string_view condition,
                                             sql::Values values) {
  std::vector<Host> hosts;
  RETURN_IF_ERROR(db.Query(SelectHosts(condition), values, [&](const sql::Row& row) {
    hosts.push_back({.number = row.Int(0),
                     .id = row.Text(1),
                     .name = row.Text(2),
                     .labels = ReadFormattedLabels(row.View(3)),
                     .label_set = row.Int(4),
                     .hostname = row.Text(5),
                     .token_id = row.Text(6),
                     .cloned_from = row.Text(7),
                     .ephemeral = row.Int(8) != 0,
                     .revoked = row.Int(9) != 0,
                     .enroll_time = absl::FromUnixSeconds(row.Int(10)),
                     .epoch = row.Int(11),
                     .stamp = row.Int(17),
                     .streaming = row.Int(12) != 0,
                     .last_seen = absl::FromUnixSeconds(row.Int(13)),
                     .reported_through = absl::FromUnixSeconds(row.Int(14)),
                     .hello = row.Text(15),
                     .complaint = row.Text(16),
                     .forgotten = row.Int(18) != 0});
    hosts.back().labels[std::string(kNameLabel)] = hosts.back().name;
  }));
  return hosts;
}

absl::StatusOr<int64_t> InternLabelSet(sql::Connection& db, const Labels& labels) {
  const std::string text = FormatLabels(labels);
  ASSIGN_OR_RETURN(std::optional<int64_t> id,
                   db.QueryInt("SELECT id FROM label_sets WHERE labels = ?", {text}));
  if (!id) {
    ASSIGN_OR_RETURN(id, db.QueryInt("INSERT INTO label_sets VALUES ((SELECT COALESCE(MAX(id), 0) "
                                     "+ 1 FROM label_sets), ?) RETURNING id",
                                     {text}));
  }
  return id.value_or(0);
}

absl::StatusOr<std::string> FreeName(sql::Connection& db, const Host& host) {
  for (const std::string& name : {host.hostname, host.hostname + "-" + host.id.substr(0, 6)}) {
    ASSIGN_OR_RETURN(const std::optional<Host> holder, FindHost(db, name));
    if (!holder) return name;
  }
  return host.id;
}

}  // namespace

bool Host::IsConnected(absl::Time now) const {
  return streaming && !revoked && now - last_seen <= kLongestSilence;
}

bool Host::IsPresent(absl::Time now, absl::Duration forget_after) const {
  if (IsConnected(now)) return true;
  if (revoked || forgotten) return false;
  return ephemeral ? epoch == 0 && now - last_seen <= kEphemeralGrace
                   : now - last_seen <= forget_after;
}

absl::StatusOr<bool> AnyHost(sql::Connection& db) {
  ASSIGN_OR_RETURN(const std::optional<int64_t> found, db.QueryInt("SELECT 1 FROM hosts LIMIT 1"));
  return found.has_value();
}

absl::StatusOr<std::optional<Host>> FindHost(sql::Connection& db, std::string_view name_or_id) {
  // By id first, so that no host can stand in for another by taking its id for a name.
  for (const std::string_view condition : {"hosts.id = ?", "name = ?"}) {
    ASSIGN_OR_RETURN(std::vector<Host> hosts, HostsWhere(db, condition, {name_or_id}));
    if (!hosts.empty()) return std::move(hosts.front());
  }
  return std::nullopt;
}

absl::StatusOr<std::vector<Host>> HostsSeenSince(sql::Connection& db, absl::Time since) {
  return HostsWhere(db, "last_seen >= ? ORDER BY name", {absl::ToUnixSeconds(since)});
}

absl::StatusOr<std::vector<Host>> HostsPresent(sql::Connection& db, absl::Time now,
                                               absl::Duration forget_after) {
  // A month of CI jobs may be many times the fleet, so the query leaves them out.
  ASSIGN_OR_RETURN(
      std::vector<Host> hosts,
      HostsWhere(
          db, "(last_seen >= ? OR (ephemeral = 0 AND last_seen >= ?)) ORDER BY name",
          {absl::ToUnixSeconds(now - kLongestSilence), absl::ToUnixSeconds(now - forget_after)}));
  std::erase_if(hosts, [&](const Host& host) { return !host.IsPresent(now, forget_after); });
  return hosts;
}

absl::StatusOr<std::vector<Host>> HostsAbsent(sql::Connection& db, absl::Time since, absl::Time now,
                                              absl::Duration forget_after) {
  ASSIGN_OR_RETURN(
      std::vector<Host> hosts,
      HostsWhere(db,
                 "last_seen >= ? AND (revoked = 1 OR forget_time <> 0 OR ephemeral = 1 OR "
                 "last_seen <= ?)",
                 {absl::ToUnixSeconds(since), absl::ToUnixSeconds(now - forget_after)}));
  std::erase_if(hosts, [&](const Host& host) { return host.IsPresent(now, forget_after); });
  return hosts;
}

absl::StatusOr<std::vector<Host>> HostsBehind(sql::Connection& db, absl::Time seen_after,
                                              absl::Time time) {
  // The columns are whole seconds.
  const int64_t rounded_up = absl::ToUnixSeconds(time - absl::Nanoseconds(1)) + 1;
  return HostsWhere(db, "last_seen > ? AND reported_through < ?",
                    {absl::ToUnixSeconds(seen_after), rounded_up});
}

absl::StatusOr<std::vector<Host>> HostsNumbered(sql::Connection& db,
                                                const std::vector<int64_t>& numbers) {
  std::vector<Host> hosts;
  if (numbers.size() > kMaxHostLookUps) {
    ASSIGN_OR_RETURN(hosts, HostsSeenSince(db, absl::InfinitePast()));
    std::erase_if(
        hosts, [&](const Host& host) { return !std::ranges::binary_search(numbers, host.number); });
    return hosts;
  }
  for (const int64_t number : numbers) db.Expect(SelectHosts(kByNumber), {number});
  for (const int64_t number : numbers) {
    ASSIGN_OR_RETURN(std::vector<Host> found, HostsWhere(db, kByNumber, {number}));
    std::ranges::move(found, std::back_inserter(hosts));
  }
  std::ranges::sort(hosts, {}, &Host::name);
  return hosts;
}

absl::StatusOr<std::vector<Host>> HostsSilentSince(sql::Connection& db, absl::Time time) {
  return HostsWhere(db, "streaming = 1 AND last_seen < ?", {absl::ToUnixSeconds(time)});
}

absl::StatusOr<std::vector<Host>> HostsChangedSince(sql::Connection& db, int64_t change) {
  return HostsWhere(db, "change > ?", {change});
}

absl::StatusOr<Host> AddHost(sql::Connection& db, const Host& host, const LabelSources& labels,
                             absl::Time now) {
  Host added = host;
  ASSIGN_OR_RETURN(added.name, FreeName(db, host));
  ASSIGN_OR_RETURN(
      const std::optional<int64_t> number,
      db.QueryInt(
          "INSERT INTO hosts (number, id, name, hostname, token_id, cloned_from, ephemeral, "
          "enroll_time, last_seen, reported_through) VALUES ((SELECT COALESCE(MAX(number), "
          "0) + 1 FROM hosts), ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?7, ?7) RETURNING number",
          {host.id, added.name, host.hostname, host.token_id, host.cloned_from, host.ephemeral,
           absl::ToUnixSeconds(now)}));
  added.number = number.value_or(0);
  added.enroll_time = added.last_seen = added.reported_through = now;
  LabelSources sources = labels;
  if (host.cloned_from.empty()) {
    // They go on waiting after a throwaway agent, for the next job of that name.
    ASSIGN_OR_RETURN(const WaitingLabels waiting, WaitingLabelsFor(db, host.hostname));
    sources.assigned.insert(waiting.labels.begin(), waiting.labels.end());
    if (!host.ephemeral && !waiting.labels.empty()) {
      RETURN_IF_ERROR(SetWaitingLabels(db, {.hostname = waiting.hostname}));
    }
  }
  RETURN_IF_ERROR(SetLabels(db, added, sources, now));
  return added;
}

absl::Status SaveStatus(sql::Connection& db, const Host& host) {
  return db.WriteRow(
      "UPDATE hosts SET hostname = ?, epoch = ?, stamp = ?, streaming = ?, last_seen = ?, "
      "reported_through = ?, hello = ?, complaint = ?, "
      "forget_time = CASE WHEN ? = 1 THEN 0 ELSE forget_time END WHERE number = ?",
      {host.hostname, host.epoch, host.stamp, host.streaming, absl::ToUnixSeconds(host.last_seen),
       absl::ToUnixSeconds(host.reported_through), sql::Blob{host.hello}, host.complaint,
       host.streaming, host.number});
}

absl::StatusOr<bool> HasStamp(sql::Connection& db, const Host& host) {
  ASSIGN_OR_RETURN(const std::optional<int64_t> stamp, db.QueryInt(kSelectStamp, {host.number}));
  return stamp == host.stamp;
}

void ExpectStamp(sql::Connection& db, const Host& host) { db.Expect(kSelectStamp, {host.number}); }

absl::Status MarkRevoked(sql::Connection& db, const Host& host) {
  RETURN_IF_ERROR(db.Execute("UPDATE hosts SET revoked = 1 WHERE number = ?", {host.number}));
  ASSIGN_OR_RETURN(const int64_t change, MarkChanged(db));
  return MarkHostChanged(db, host, change);
}

absl::Status MarkForgotten(sql::Connection& db, const Host& host, absl::Time now) {
  return db.Execute("UPDATE hosts SET forget_time = ?, streaming = 0 WHERE number = ?",
                    {absl::ToUnixSeconds(now), host.number});
}

absl::StatusOr<bool> IsBarred(sql::Connection& db, std::string_view token_id,
                              std::string_view hostname) {
  ASSIGN_OR_RETURN(
      const std::optional<int64_t> found,
      db.QueryInt("SELECT 1 FROM hosts WHERE revoked = 1 AND token_id = ? AND hostname = ? LIMIT 1",
                  {token_id, hostname}));
  return found.has_value();
}

absl::StatusOr<std::vector<std::string>> ClonesOf(sql::Connection& db, const Host& host) {
  std::vector<std::string> names;
  RETURN_IF_ERROR(
      db.Query("SELECT name FROM hosts WHERE cloned_from <> '' AND cloned_from = ? AND "
               "number <> ? AND revoked = 0 ORDER BY number",
               {host.cloned_from.empty() ? host.name : host.cloned_from, host.number},
               [&](const sql::Row& row) { names.push_back(row.Text(0)); }));
  return names;
}

absl::StatusOr<LabelSources> GetLabelSources(sql::Connection& db, const Host& host) {
  LabelSources sources;
  RETURN_IF_ERROR(
      db.Query("SELECT claimed_labels, token_labels, assigned_labels FROM hosts WHERE number = ?",
               {host.number}, [&](const sql::Row& row) {
                 sources = {.claimed = ReadFormattedLabels(row.View(0)),
                            .token = ReadFormattedLabels(row.View(1)),
                            .assigned = ReadFormattedLabels(row.View(2))};
               }));
  return sources;
}

absl::Status SetLabels(sql::Connection& db, Host& host, const LabelSources& labels,
                       absl::Time now) {
  // Inserting leaves a key that is there already, so the highest rank goes first.
  Labels merged = labels.assigned;
  merged.insert(labels.token.begin(), labels.token.end());
  merged.insert(labels.claimed.begin(), labels.claimed.end());
  ASSIGN_OR_RETURN(const int64_t label_set, InternLabelSet(db, merged));
  RETURN_IF_ERROR(db.Execute(
      "UPDATE hosts SET label_set = ?, claimed_labels = ?, token_labels = ?, assigned_labels = ? "
      "WHERE number = ?",
      {label_set, FormatLabels(labels.claimed), FormatLabels(labels.token),
       FormatLabels(labels.assigned), host.number}));
  if (label_set != host.label_set) {
    // What a host has when it first connects also holds for all that it counted before.
    RETURN_IF_ERROR(
        db.Execute("INSERT INTO label_periods VALUES (?, ?, ?) "
                   "ON CONFLICT (host, since) DO UPDATE SET label_set = excluded.label_set",
                   {host.number, host.epoch == 0 ? 0 : absl::ToUnixSeconds(now), label_set}));
  }
  host.label_set = label_set;
  host.labels = std::move(merged);
  host.labels[std::string(kNameLabel)] = host.name;
  return absl::OkStatus();
}

absl::Status MarkHostChanged(sql::Connection& db, const Host& host, int64_t change) {
  return db.Execute("UPDATE hosts SET change = ? WHERE number = ?", {change, host.number});
}

absl::StatusOr<std::vector<LabelPeriod>> LabelHistory(sql::Connection& db, const Host& host) {
  std::vector<LabelPeriod> periods;
  RETURN_IF_ERROR(
      db.Query("SELECT since, label_set FROM label_periods WHERE host = ? ORDER BY since",
               {host.number}, [&](const sql::Row& row) {
                 periods.push_back({.since = row.Int(0), .label_set = row.Int(1)});
               }));
  return periods;
}

absl::StatusOr<LabelHistories> RelabelledSince(sql::Connection& db, int64_t time) {
  LabelHistories histories;
  RETURN_IF_ERROR(db.Query(
      "SELECT host, since, label_set FROM label_periods WHERE host IN "
      "(SELECT host FROM label_periods WHERE since > 0 AND since >= ?) ORDER BY host, since",
      {time}, [&](const sql::Row& row) {
        histories[row.Int(0)].push_back({.since = row.Int(1), .label_set = row.Int(2)});
      }));
  return histories;
}

absl::StatusOr<Labels> GetLabelSet(sql::Connection& db, int64_t label_set) {
  ASSIGN_OR_RETURN(const std::optional<std::string> text,
                   db.QueryText("SELECT labels FROM label_sets WHERE id = ?", {label_set}));
  return ReadFormattedLabels(text.value_or(""));
}

}  // namespace secateur::server
