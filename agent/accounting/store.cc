#include "agent/accounting/store.h"

#include <algorithm>
#include <set>
#include <vector>

#include "common/base/status.h"
#include "common/ledger/answer.h"
#include "common/ledger/counts.h"
#include "common/ledger/times.h"

namespace secateur::agent {
namespace {

using ledger::Grain;

constexpr int64_t kMaxSessions = 200'000;

int64_t KeptSince(absl::Time now) {
  return ledger::RowStart(absl::ToUnixSeconds(now - absl::Hours(31 * 24)), Grain::kDay);
}

absl::Status Decode(std::string_view bytes, google::protobuf::MessageLite& message) {
  if (message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) return absl::OkStatus();
  return absl::DataLossError("the agent's database holds a damaged " +
                             std::string(message.GetTypeName()));
}

template <typename Stored>
absl::StatusOr<Stored> LoadOne(sql::Connection& connection, std::string_view query,
                               sql::Values values) {
  ASSIGN_OR_RETURN(const std::optional<std::string> bytes, connection.QueryText(query, values));
  Stored stored;
  RETURN_IF_ERROR(Decode(bytes.value_or(""), stored));
  return stored;
}

absl::Status AddRow(sql::Connection& connection, const v1::LedgerRow& row) {
  const std::string kind = row.key().SerializeAsString();
  for (const Grain grain : {Grain::kMinute, Grain::kHour, Grain::kDay}) {
    const int64_t start = ledger::RowStart(row.minute(), grain);
    const auto seconds = static_cast<int64_t>(grain);
    ASSIGN_OR_RETURN(
        v1::Counts counts,
        LoadOne<v1::Counts>(connection,
                            "SELECT counts FROM ledger WHERE grain = ? AND start = ? AND kind = ?",
                            {seconds, start, sql::Blob{kind}}));
    ledger::Add(row.counts(), counts);
    ledger::ClearDerived(counts);
    RETURN_IF_ERROR(connection.Execute(
        "INSERT INTO ledger VALUES (?, ?, ?, ?) "
        "ON CONFLICT (grain, start, kind) DO UPDATE SET counts = excluded.counts",
        {seconds, start, sql::Blob{kind}, sql::Blob{counts.SerializeAsString()}}));
  }
  return absl::OkStatus();
}

absl::Status AddSession(sql::Connection& connection, const SessionChange& change) {
  const v1::Counts& counts = change.counts;
  return connection.Execute(
      "INSERT INTO sessions VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14) "
      "ON CONFLICT (id) DO UPDATE SET updated = ?3, client = ?4, model = ?5, "
      "requests = requests + ?6, cost = cost + ?7, avoided = avoided + ?8, rewarm = rewarm + ?9, "
      "projected = projected + ?10, equivalent_cost = equivalent_cost + ?11, "
      "equivalent_avoided = equivalent_avoided + ?12, memory = ?13, overhead = overhead + ?14",
      {change.id, change.first_time, change.last_time, change.client, change.model,
       counts.requests(), counts.cost_micros(), counts.avoided_micros(), counts.rewarm_micros(),
       counts.projected_net_micros(), counts.equivalent_cost_micros(),
       counts.equivalent_avoided_micros(), sql::Blob{change.memory},
       counts.overhead_micros() + counts.keep_warm_micros()});
}

}  // namespace

absl::StatusOr<v1::AccountState> LoadAccountState(sql::Connection& connection) {
  return LoadOne<v1::AccountState>(connection, "SELECT state FROM account_state", {});
}

absl::StatusOr<v1::ConversationMemory> LoadMemory(sql::Connection& connection,
                                                  const std::string& session) {
  return LoadOne<v1::ConversationMemory>(connection, "SELECT memory FROM sessions WHERE id = ?",
                                         {session});
}

absl::Status StoreChanges(sql::Connection& connection, const Changes& changes) {
  for (const v1::LedgerRow& row : changes.report.rows()) RETURN_IF_ERROR(AddRow(connection, row));
  for (const SessionChange& change : changes.sessions) {
    RETURN_IF_ERROR(AddSession(connection, change));
  }
  return connection.Execute(
      "INSERT INTO account_state VALUES (1, ?1) ON CONFLICT (id) DO UPDATE SET state = ?1",
      {sql::Blob{changes.state.SerializeAsString()}});
}

absl::Status DropOldAccounts(sql::Connection& connection, absl::Time now) {
  RETURN_IF_ERROR(connection.Execute("DELETE FROM ledger WHERE grain = ? AND start < ?",
                                     {static_cast<int64_t>(Grain::kMinute), KeptSince(now)}));
  ASSIGN_OR_RETURN(
      const std::optional<int64_t> last_to_fit,
      connection.QueryInt("SELECT updated FROM sessions ORDER BY updated DESC LIMIT 1 OFFSET ?",
                          {kMaxSessions - 1}));
  return connection.Execute("DELETE FROM sessions WHERE updated < ?",
                            {std::max(KeptSince(now), last_to_fit.value_or(0))});
}

absl::StatusOr<v1::Sessions> ReadSessions(sql::Connection& connection, int64_t limit,
                                          int64_t offset) {
  v1::Sessions sessions;
  ASSIGN_OR_RETURN(const auto total, connection.QueryInt("SELECT count(*) FROM sessions"));
  sessions.set_total(total.value_or(0));
  RETURN_IF_ERROR(connection.Query(
      "SELECT id, created, updated, client, model, requests, cost, avoided, rewarm, projected, "
      "equivalent_cost, equivalent_avoided, overhead FROM sessions ORDER BY updated DESC, id DESC "
      "LIMIT ? OFFSET ?",
      {limit, offset}, [&](const sql::Row& row) {
        v1::Session& session = *sessions.add_sessions();
        session.set_id(row.Text(0));
        session.set_created_at(ledger::FormatInstant(absl::FromUnixSeconds(row.Int(1))));
        session.set_updated_at(ledger::FormatInstant(absl::FromUnixSeconds(row.Int(2))));
        session.set_client(row.Text(3));
        session.set_model(row.Text(4));
        session.set_requests(row.Int(5));
        session.set_cost_micros(row.Int(6));
        session.set_avoided_micros(row.Int(7));
        session.set_rewarm_micros(row.Int(8));
        session.set_overhead_micros(row.Int(12));
        session.set_net_micros(row.Int(7) - row.Int(8) - row.Int(12));
        session.set_projected_micros(row.Int(9));
        session.set_equivalent_cost_micros(row.Int(10));
        session.set_equivalent_avoided_micros(row.Int(11));
      }));
  return sessions;
}

absl::StatusOr<v1::UsageAnswer> ReadUsage(sql::Connection& connection, const v1::UsageQuery& query,
                                          absl::Time now) {
  ASSIGN_OR_RETURN(const ledger::UsagePlan plan,
                   ledger::PlanUsage(query, now, {.minutes_since = KeptSince(now)}));
  if (!query.hosts().empty() || std::ranges::any_of(plan.groupings, &ledger::Grouping::IsOfHosts)) {
    return Invalid("an agent's ledger is of one host; ask the server about hosts and labels");
  }
  ledger::AnswerBuilder builder(plan);
  absl::Status decoded;
  std::set<std::string> callers;
  v1::LedgerKey key;
  v1::Counts counts;
  for (const ledger::Read& read : plan.reads) {
    RETURN_IF_ERROR(connection.Query(
        "SELECT start, kind, counts FROM ledger WHERE grain = ? AND start >= ? AND start < ?",
        {static_cast<int64_t>(read.grain), read.from, read.to}, [&](const sql::Row& row) {
          decoded.Update(Decode(row.View(1), key));
          decoded.Update(Decode(row.View(2), counts));
          for (const v1::CallerValue& caller : key.callers()) callers.insert(caller.name());
          builder.Add(row.Int(0), builder.GroupOf(key), counts);
        }));
  }
  RETURN_IF_ERROR(decoded);
  ASSIGN_OR_RETURN(v1::UsageAnswer answer, std::move(builder).Finish());
  answer.set_hosts(1);
  const std::vector<std::string> names(callers.begin(), callers.end());
  answer.mutable_caller_names()->Assign(names.begin(), names.end());
  for (const ledger::Grouping& grouping : plan.groupings) {
    if (grouping.by == ledger::GroupBy::kCaller && answer.totals().requests() > 0) {
      RETURN_IF_ERROR(ledger::ExpectKnown(grouping, names));
    }
  }
  return answer;
}

}  // namespace secateur::agent
