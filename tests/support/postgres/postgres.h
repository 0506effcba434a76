#pragma once

#include <csignal>
#include <memory>
#include <string>

#include "tests/harness/process.h"

namespace secateur::testing {

// A private instance of Debian's PostgreSQL on loopback, with a password of its own. It runs as
// `nobody` if this process is root's. Failures throw.
class Postgres {
 public:
  // Unless `durable`, it skips its syncs.
  explicit Postgres(bool durable = false);
  ~Postgres();

  // One for the whole test program, started when it is first asked for.
  static Postgres& Shared();

  // Makes an empty database, owned by a user who is no superuser, and returns its URL.
  std::string NewDatabase(const std::string& options = "");

  // SIGINT is a clean stop, and SIGQUIT is a crash.
  void Stop(int signal = SIGINT);
  // Returns once it takes connections.
  void Start();

  pid_t pid() const { return process_->pid(); }

 private:
  std::string Url(const std::string& user, const std::string& database) const;
  void Administer(const std::string& statement) const;

  const bool durable_;
  const std::string password_;
  TempFolder folder_;
  Port port_;
  std::unique_ptr<Process> process_;
  int databases_ = 0;
};

// Whether this run of the store's tests is the one for PostgreSQL: SECATEUR_TEST_ENGINE=postgres.
bool OnPostgres();

// A new database of Postgres::Shared in that run, and otherwise empty.
std::string TestDatabaseUrl();

}  // namespace secateur::testing
