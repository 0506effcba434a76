#include "server/store/waiting_labels.h"

#include <optional>

#include "common/base/status.h"
#include "common/base/text.h"

namespace secateur::server {

std::string OtherLocalName(std::string_view hostname) {
  constexpr std::string_view kLocal = ".local";
  if (!hostname.ends_with(kLocal)) return std::string(hostname).append(kLocal);
  return std::string(hostname.substr(0, hostname.size() - kLocal.size()));
}

absl::StatusOr<WaitingLabels> WaitingLabelsFor(sql::Connection& db, std::string_view hostname) {
  const std::string lower = Lowercase(hostname);
  for (const std::string& name : {lower, OtherLocalName(lower)}) {
    ASSIGN_OR_RETURN(const std::optional<std::string> text,
                     db.QueryText("SELECT labels FROM waiting_labels WHERE hostname = ?", {name}));
    if (text) return WaitingLabels{name, ReadFormattedLabels(*text)};
  }
  return WaitingLabels{.hostname = lower};
}

absl::StatusOr<std::vector<WaitingLabels>> AllWaitingLabels(sql::Connection& db) {
  std::vector<WaitingLabels> all;
  RETURN_IF_ERROR(db.Query("SELECT hostname, labels FROM waiting_labels ORDER BY hostname", {},
                           [&](const sql::Row& row) {
                             all.push_back({row.Text(0), ReadFormattedLabels(row.View(1))});
                           }));
  return all;
}

absl::Status SetWaitingLabels(sql::Connection& db, const WaitingLabels& waiting) {
  if (waiting.labels.empty()) {
    return db.Execute("DELETE FROM waiting_labels WHERE hostname = ?", {waiting.hostname});
  }
  return db.Execute(
      "INSERT INTO waiting_labels VALUES (?, ?) "
      "ON CONFLICT (hostname) DO UPDATE SET labels = excluded.labels",
      {waiting.hostname, FormatLabels(waiting.labels)});
}

}  // namespace secateur::server
