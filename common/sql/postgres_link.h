#pragma once

#include <memory>
#include <string>

#include <absl/status/statusor.h>
#include <libpq-fe.h>

// libpq's connections, results and errors.
namespace secateur::sql {

struct ReleaseToLibpq {
  void operator()(PGconn* connection) const { PQfinish(connection); }
  void operator()(PGresult* result) const { PQclear(result); }
};
using Link = std::unique_ptr<PGconn, ReleaseToLibpq>;
using Result = std::unique_ptr<PGresult, ReleaseToLibpq>;

absl::Status CheckUrl(const std::string& url);

// Blocks until it has a session on a server that takes writes.
absl::StatusOr<Link> Dial(const std::string& url);

// Runs statements outside a pipeline.
absl::Status RunPlainly(PGconn* connection, const std::string& script);

// What is wrong with `result`, or with the connection if that is null.
absl::Status FailureOf(const PGconn* connection, const PGresult* result);

}  // namespace secateur::sql
