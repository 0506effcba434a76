#include "common/sql/postgres_link.h"

#include <algorithm>
#include <array>

#include <absl/strings/ascii.h>

#include "common/base/status.h"

namespace secateur::sql {
namespace {

constexpr int kOldestVersion = 15;

// The keepalives end the session of a machine that has vanished, and so free its locks. Statements
// are simple and run very often: each is planned once, and for tables that may yet grow large.
constexpr const char* kSettings =
    "SET tcp_keepalives_idle = 5; SET tcp_keepalives_interval = 2; SET tcp_keepalives_count = 5;"
    "SET tcp_user_timeout = '15s'; SET lock_timeout = '60s';"
    "SET plan_cache_mode = force_generic_plan; SET enable_seqscan = off; SET jit = off";

// By the appendix "PostgreSQL Error Codes".
absl::StatusCode CodeOf(std::string_view state) {
  if (state == "53100") return absl::StatusCode::kResourceExhausted;
  if (state == "XX001" || state == "XX002") return absl::StatusCode::kDataLoss;
  if (state == "22021") return absl::StatusCode::kInvalidArgument;
  if (state == "42501") return absl::StatusCode::kFailedPrecondition;
  if (state.starts_with("23")) return absl::StatusCode::kAlreadyExists;
  if (state.starts_with("42") || state.starts_with("22") || state == "08P01") {
    return absl::StatusCode::kInternal;
  }
  return absl::StatusCode::kUnavailable;
}

}  // namespace

absl::Status CheckUrl(const std::string& url) {
  if (!url.starts_with("postgres://") && !url.starts_with("postgresql://")) {
    return Invalid("write it as postgres://USER:PASSWORD@HOST:PORT/NAME");
  }
  PQconninfoOption* const options = PQconninfoParse(url.c_str(), nullptr);
  PQconninfoFree(options);
  // libpq would take the rest of such a password for the host, and quote it in its errors.
  const std::string_view place = std::string_view(url).substr(url.find("//") + 2);
  const size_t at = place.substr(0, place.find('=', place.find('?'))).rfind('@');
  if (options == nullptr || (at != std::string_view::npos && place.find_first_of("@/") < at)) {
    return Invalid(
        "libpq cannot read the URL; check its parameters, and write any @ / or % in the password "
        "as %40 %2F or %25");
  }
  return absl::OkStatus();
}

absl::StatusOr<Link> Dial(const std::string& url) {
  // The URL overrides what comes before it.
  const std::array<std::pair<const char*, const char*>, 10> parameters = {{
      {"fallback_application_name", "secateur"},
      {"target_session_attrs", "read-write"},
      {"connect_timeout", "5"},
      {"keepalives_idle", "5"},
      {"keepalives_interval", "2"},
      {"keepalives_count", "5"},
      {"tcp_user_timeout", "15000"},
      {"dbname", url.c_str()},
      {"client_encoding", "UTF8"},
      {nullptr, nullptr},
  }};
  std::array<const char*, parameters.size()> keywords{};
  std::array<const char*, parameters.size()> values{};
  std::ranges::transform(parameters, keywords.begin(), [](const auto& pair) { return pair.first; });
  std::ranges::transform(parameters, values.begin(), [](const auto& pair) { return pair.second; });
  Link link(PQconnectdbParams(keywords.data(), values.data(), /*expand_dbname=*/1));
  if (PQstatus(link.get()) != CONNECTION_OK) return FailureOf(link.get(), nullptr);

  const char* const encoding = PQparameterStatus(link.get(), "server_encoding");
  if (PQserverVersion(link.get()) < kOldestVersion * 10'000 || encoding == nullptr ||
      std::string_view(encoding) != "UTF8") {
    return absl::FailedPreconditionError(
        fmt::format("PostgreSQL must be version {} or later, and database {} must be made with "
                    "ENCODING 'UTF8'",
                    kOldestVersion, PQdb(link.get())));
  }
  PQsetNoticeProcessor(link.get(), [](void*, const char*) {}, nullptr);
  RETURN_IF_ERROR(RunPlainly(link.get(), kSettings));
  return link;
}

absl::Status RunPlainly(PGconn* connection, const std::string& script) {
  const Result result(PQexec(connection, script.c_str()));
  const ExecStatusType status = PQresultStatus(result.get());
  if (status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK) return absl::OkStatus();
  return FailureOf(connection, result.get());
}

absl::Status FailureOf(const PGconn* connection, const PGresult* result) {
  const char* const state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
  const char* const cause = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
  std::string message = cause != nullptr ? cause : PQerrorMessage(connection);
  std::ranges::replace(message, '\n', '\t');
  absl::RemoveExtraAsciiWhitespace(&message);
  std::ranges::replace(message, '\t', ' ');
  // A prepared statement that exists already, or does not.
  if (const std::string_view code = state != nullptr ? state : "";
      code == "42P05" || code == "26000") {
    message += "; a pooler such as PgBouncer must be in session mode";
  }
  return {CodeOf(state != nullptr ? state : ""), "PostgreSQL: " + message};
}

}  // namespace secateur::sql
