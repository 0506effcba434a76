#include "server/store/lists.h"

#include "common/base/text.h"
#include "server/store/messages.h"
#include "server/store/settings.h"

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
      "ORDER BY in_force_change DESC LIMIT 1 OFFSET 1",
      {name});
}

absl::StatusOr<std::vector<v1::ListRevision>> RevisionsSince(sql::Connection& db,
                                                             absl::Time since) {
  return QueryMessages<v1::ListRevision>(
      db,
      "SELECT body FROM list_revisions WHERE create_time >= ?1 OR in_force_time >= ?1 OR "
      "in_force_change IN (SELECT MAX(in_force_change) FROM list_revisions "
      "WHERE in_force_change > 0 AND in_force_time < ?1 GROUP BY name) "
      "ORDER BY CASE WHEN in_force_change > 0 THEN in_force_time ELSE create_time END, "
      "in_force_change, revision",
      {absl::ToUnixSeconds(since)});
}

absl::StatusOr<v1::ListRevision> AddRevision(sql::Connection& db, v1::ToolList list,
                                             const std::string& author, absl::Time now,
                                             const std::string& note, bool deleted) {
  ASSIGN_OR_RETURN(
      const std::optional<int64_t> last,
      db.QueryInt("SELECT MAX(revision) FROM list_revisions WHERE name = ?", {list.name()}));
  list.set_revision(last.value_or(0) + 1);
  v1::ListRevision revision;
  *revision.mutable_list() = std::move(list);
  revision.set_author(author);
  *revision.mutable_create_time() = rpc::ToTimestamp(now);
  revision.set_note(note);
  revision.set_deleted(deleted);
  RETURN_IF_ERROR(db.Execute("INSERT INTO list_revisions VALUES (?, ?, 0, 0, ?, ?)",
                             {revision.list().name(), revision.list().revision(),
                              absl::ToUnixSeconds(now), sql::Blob{revision.SerializeAsString()}}));
  return revision;
}

absl::Status PutInForce(sql::Connection& db, const v1::ListRevision& revision, absl::Time now) {
  const v1::ToolList& list = revision.list();
  ASSIGN_OR_RETURN(const int64_t change, MarkChanged(db));
  RETURN_IF_ERROR(
      db.Execute("UPDATE list_revisions SET in_force_change = ?, in_force_time = ? "
                 "WHERE name = ? AND revision = ?",
                 {change, absl::ToUnixSeconds(now), list.name(), list.revision()}));
  RETURN_IF_ERROR(db.Execute("DELETE FROM lists WHERE name = ?", {list.name()}));
  if (revision.deleted()) return absl::OkStatus();
  return db.Execute("INSERT INTO lists VALUES (?, ?)", {list.name(), list.revision()});
}

}  // namespace secateur::server
