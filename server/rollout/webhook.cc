#include "server/rollout/webhook.h"

#include <algorithm>

#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <boost/json/serialize.hpp>

#include "common/base/status.h"
#include "common/http/client.h"
#include "common/http/message/status.h"
#include "common/system/log.h"

namespace secateur::rollout {
namespace {

constexpr int64_t kKeepSeconds = 24 * 3600;
constexpr int64_t kMaxDelaySeconds = 600;
constexpr int64_t kTimeoutSeconds = 10;

struct Notice {
  int64_t id = 0;
  int64_t attempts = 0;
  std::string body;
};

absl::StatusOr<std::optional<Notice>> DueNotice(sql::Connection& db, int64_t now) {
  std::optional<Notice> notice;
  RETURN_IF_ERROR(
      db.Query("SELECT id, attempts, body, due_time FROM rollout_notices WHERE create_time > ? "
               "ORDER BY id LIMIT 1",
               {now - kKeepSeconds}, [&](const sql::Row& row) {
                 if (row.Int(3) <= now) notice = {row.Int(0), row.Int(1), row.Text(2)};
               }));
  return notice;
}

absl::Status Postpone(sql::Connection& db, const Notice& notice, int64_t until) {
  return db.Execute("UPDATE rollout_notices SET due_time = ?, attempts = ? WHERE id = ?",
                    {until, notice.attempts + 1, notice.id});
}

// Putting a notice off for longer than a post can take keeps other servers from sending it too.
absl::StatusOr<std::optional<Notice>> Claim(sql::Database& database, int64_t now) {
  std::optional<Notice> notice;
  const auto look = [&](sql::Connection& db) -> absl::Status {
    ASSIGN_OR_RETURN(notice, DueNotice(db, now));
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(database.Read(look));
  if (!notice) return notice;
  RETURN_IF_ERROR(database.Write([&](sql::Connection& db) {
    RETURN_IF_ERROR(look(db));
    return notice ? Postpone(db, *notice, now + 2 * kTimeoutSeconds) : absl::OkStatus();
  }));
  return notice;
}

// How many seconds to wait before trying again; none if it was taken or never will be.
std::optional<int64_t> Post(const std::string& url, const Notice& notice,
                            const std::function<bool()>& cancelled) {
  const auto answer = http::Fetch({.method = "POST",
                                   .url = url,
                                   .headers = {{"Content-Type", "application/json"}},
                                   .body = notice.body,
                                   .timeout = std::chrono::seconds(kTimeoutSeconds),
                                   .max_response_bytes = 1 << 20,
                                   .cancelled = cancelled});
  if (answer.ok() && http::Succeeded(answer->status)) return std::nullopt;
  if (answer.ok() && answer->status < 500 && answer->status != 408 && answer->status != 429) {
    log::Warning("the webhook refused a rollout's notice with HTTP {}; check its URL",
                 answer->status);
    return std::nullopt;
  }
  int64_t asked = 0;
  if (answer.ok() && !absl::SimpleAtoi(std::string(answer->Header("retry-after")), &asked)) {
    asked = 0;
  }
  const int64_t delay = std::min(
      std::max(asked, int64_t{1} << std::min<int64_t>(notice.attempts, 10)), kMaxDelaySeconds);
  log::Warning("the webhook failed ({}); trying again in {} s",
               answer.ok() ? fmt::format("HTTP {}", answer->status) : Message(answer.status()),
               delay);
  return delay;
}

}  // namespace

absl::Status QueueNotice(sql::Connection& db, const v1::Rollout& rollout, std::string_view event,
                         std::string_view text, absl::Time now) {
  // Slack reads <...> as a link or a mention, and hosts choose their own names.
  const std::string escaped =
      absl::StrReplaceAll(std::string(text), {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}});
  const std::string body = boost::json::serialize(boost::json::object{{"text", escaped},
                                                                      {"mrkdwn", false},
                                                                      {"rollout", rollout.id()},
                                                                      {"list", rollout.list()},
                                                                      {"event", event}});
  const int64_t seconds = absl::ToUnixSeconds(now);
  RETURN_IF_ERROR(
      db.Execute("DELETE FROM rollout_notices WHERE create_time <= ?", {seconds - kKeepSeconds}));
  return db.Execute(
      "INSERT INTO rollout_notices SELECT COALESCE(MAX(id), 0) + 1, ?1, ?1, 0, ?2 "
      "FROM rollout_notices",
      {seconds, body});
}

absl::Status SendNotices(sql::Database& database, const std::string& url, const Clock& clock,
                         const std::function<bool()>& cancelled) {
  while (!cancelled()) {
    ASSIGN_OR_RETURN(const std::optional<Notice> notice,
                     Claim(database, absl::ToUnixSeconds(clock())));
    if (!notice) break;
    const std::optional<int64_t> delay = Post(url, *notice, cancelled);
    RETURN_IF_ERROR(database.Write([&](sql::Connection& db) {
      if (delay) return Postpone(db, *notice, absl::ToUnixSeconds(clock()) + *delay);
      return db.Execute("DELETE FROM rollout_notices WHERE id = ?", {notice->id});
    }));
  }
  return absl::OkStatus();
}

}  // namespace secateur::rollout
