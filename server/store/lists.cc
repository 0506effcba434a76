#include "server/store/lists.h"

#include "common/base/text.h"
#include "server/store/messages.h"

namespace secateur::server {

absl::StatusOr<std::vector<v1::ListRevision>> ListsInForce(sql::Connection& db) {
  return QueryMessages<v1::ListRevision>(
      db, "SELECT body FROM lists JOIN list_revisions USING (name, revision) ORDER BY name");
}

absl::StatusOr<std::optional<v1::ListRevision>> ListInForce(sql::Connection& db,
                                                            std::string_view name) {
  return QueryMessage<v1::ListRevision>(
      db, "SELECT body FROM lists JOIN list_revisions USING (name, revision) WHERE name = ?",
      {name});
}

absl::StatusOr<v1::ListRevision> GetRevision(sql::Connection& db, std::string_view name,
                                             int64_t revision) {
  ASSIGN_OR_RETURN(
      std::optional<v1::ListRevision> found,
      QueryMessage<v1::ListRevision>(
          db, "SELECT body FROM list_revisions WHERE name = ? AND revision = ?", {name, revision}));
  if (found) return *std::move(found);
  return absl::NotFoundError(fmt::format(
      "list {0} has no revision {1}; see `secateur lists history {0}`", Printable(name), revision));
}

absl::StatusOr<std::vector<v1::ListRevision>> Revisions(sql::Connection& db, std::string_view name,
                                                        int64_t below, int64_t limit) {
  return QueryMessages<v1::ListRevision>(db,
                                         "SELECT body FROM list_revisions WHERE name = ? AND "
                                         "revision < ? ORDER BY revision DESC LIMIT ?",
                                         {name, below, limit});
}

absl::StatusOr<std::optional<int64_t>> PreviousRevision(sql::Connection& db,
                                                        std::string_view name) {
  return db.QueryInt(
      "SELECT revision FROM list_revisions WHERE name = ? AND in_force_change > 0 "
      "ORDER BY in_force_change DESC, revision DESC LIMIT 1 OFFSET 1",
      {name});
}

absl::StatusOr<std::optional<int64_t>> LastInForceBelow(sql::Connection& db, std::string_view name,
                                                        int64_t below) {
  return db.QueryInt(
      "SELECT revision FROM list_revisions WHERE name = ? AND revision < ? AND in_force_change > 0 "
      "ORDER BY revision DESC LIMIT 1",
      {name, below});
}

absl::Status VisitRevisionsSince(
    sql::Connection& db, absl::Time since,
    absl::FunctionRef<void(const v1::ListRevision&, const RevisionSpan&)> visit) {
  v1::ListRevision revision;
  absl::Status parsed;
  RETURN_IF_ERROR(db.Scan(
      "SELECT body, in_force_change, in_force_time, staged_change, unstaged_change "
      "FROM list_revisions WHERE in_force_time >= ?1 OR unstaged_time >= ?1 OR "
      "(staged_change > 0 AND unstaged_change = 0) OR (name, in_force_change) IN "
      "(SELECT name, MAX(in_force_change) FROM list_revisions "
      "WHERE in_force_change > 0 AND in_force_time < ?1 GROUP BY name)",
      {absl::ToUnixSeconds(since)}, [&](const sql::Row& row) {
        parsed.Update(rpc::Parse(row.View(0), revision));
        visit(revision, {row.Int(1), absl::FromUnixSeconds(row.Int(2)), row.Int(3), row.Int(4)});
      }));
  return parsed;
}

absl::Status InsertRevision(sql::Connection& db, v1::ListRevision& revision) {
  v1::ToolList& list = *revision.mutable_list();
  ASSIGN_OR_RETURN(
      const std::optional<int64_t> last,
      db.QueryInt("SELECT MAX(revision) FROM list_revisions WHERE name = ?", {list.name()}));
  list.set_revision(last.value_or(0) + 1);
  return db.Execute("INSERT INTO list_revisions VALUES (?, ?, 0, 0, ?, ?, 0, 0, 0)",
                    {list.name(), list.revision(), revision.create_time().seconds(),
                     sql::Blob{revision.SerializeAsString()}});
}

absl::Status MarkInForce(sql::Connection& db, const v1::ListRevision& revision, int64_t change,
                         absl::Time now) {
  const v1::ToolList& list = revision.list();
  RETURN_IF_ERROR(
      db.Execute("UPDATE list_revisions SET in_force_change = ?, in_force_time = ? "
                 "WHERE name = ? AND revision = ?",
                 {change, absl::ToUnixSeconds(now), list.name(), list.revision()}));
  RETURN_IF_ERROR(db.Execute("DELETE FROM lists WHERE name = ?", {list.name()}));
  if (revision.deleted()) return absl::OkStatus();
  return db.Execute("INSERT INTO lists VALUES (?, ?)", {list.name(), list.revision()});
}

absl::Status MarkStaged(sql::Connection& db, const v1::ToolList& list, int64_t change) {
  return db.Execute(
      "UPDATE list_revisions SET staged_change = ? "
      "WHERE name = ? AND revision = ? AND staged_change = 0",
      {change, list.name(), list.revision()});
}

absl::Status MarkUnstaged(sql::Connection& db, std::string_view name, int64_t change,
                          absl::Time now) {
  return db.Execute(
      "UPDATE list_revisions SET unstaged_change = ?, unstaged_time = ? "
      "WHERE name = ? AND staged_change > 0 AND unstaged_change = 0",
      {change, absl::ToUnixSeconds(now), name});
}

}  // namespace secateur::server
