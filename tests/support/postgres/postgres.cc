#include "tests/support/postgres/postgres.h"

#include <cstdlib>
#include <filesystem>
#include <stdexcept>

#include <fmt/format.h>
#include <pwd.h>
#include <unistd.h>

#include "common/pki/secrets.h"
#include "common/sql/postgres_link.h"

namespace secateur::testing {
namespace {

namespace fs = std::filesystem;

// Debian keeps the server's programs off the PATH, in a folder for each version.
std::string NewestPrograms() {
  if (const char* conda = std::getenv("CONDA_PREFIX")) {
    if (const fs::path bin = fs::path(conda) / "bin"; fs::exists(bin / "initdb")) return bin;
  }
  std::string newest;
  std::error_code missing;
  for (const fs::path& version : fs::directory_iterator("/usr/lib/postgresql", missing)) {
    if (fs::exists(version / "bin/initdb")) newest = std::max(newest, (version / "bin").string());
  }
  if (newest.empty()) throw std::runtime_error("install Debian's postgresql, as ./dev test does");
  return newest;
}

Arguments Command(const std::string& program, const Arguments& arguments) {
  // On SIGQUIT, unlike SIGKILL, it gives its shared memory back.
  Arguments command = {"/usr/bin/setpriv", "--pdeathsig=QUIT"};
  if (geteuid() == 0) {
    command.insert(command.end(), {"--reuid=nobody", "--regid=nogroup", "--clear-groups"});
  }
  command.push_back(NewestPrograms() + "/" + program);
  command.insert(command.end(), arguments.begin(), arguments.end());
  return command;
}

}  // namespace

Postgres::Postgres(bool durable) : durable_(durable), password_(pki::RandomHex(16)) {
  const std::string password_file = folder_.Write("password", password_);
  if (geteuid() == 0) {
    const passwd* const nobody = getpwnam("nobody");
    for (const std::string& path : {folder_.path(), password_file}) {
      if (nobody == nullptr || chown(path.c_str(), nobody->pw_uid, nobody->pw_gid) != 0) {
        throw std::runtime_error("cannot give " + path + " to the user nobody");
      }
    }
  }
  Process initdb(
      Command("initdb", {"--pgdata=data", "--username=postgres", "--pwfile=password",
                         "--auth=scram-sha-256", "--encoding=UTF8", "--no-sync",
                         // As in most installations, text does not sort by its bytes.
                         "--locale=C.UTF-8", "--locale-provider=icu", "--icu-locale=en"}),
      {}, folder_.path());
  if (initdb.Wait() != 0) throw std::runtime_error("initdb: " + initdb.Err());
  Start();
  Administer(fmt::format("CREATE USER secateur PASSWORD '{}'", password_));
}

Postgres::~Postgres() { Stop(SIGQUIT); }

Postgres& Postgres::Shared() {
  static Postgres shared;
  return shared;
}

std::string Postgres::NewDatabase(const std::string& options) {
  const std::string name = fmt::format("fleet{}", ++databases_);
  Administer(fmt::format("CREATE DATABASE {} OWNER secateur {}", name, options));
  return Url("secateur", name);
}

void Postgres::Stop(int signal) {
  process_->Signal(signal);
  process_->Wait();
}

void Postgres::Start() {
  process_ = std::make_unique<Process>(
      Command("postgres", {"-D", "data", "-h", "127.0.0.1", "-p", std::to_string(port_.number()),
                           "-k", "", "-c", durable_ ? "fsync=on" : "fsync=off"}),
      Environment(), folder_.path());
  const auto settled = [&] {
    return !process_->Running() || PQping(Url("postgres", "postgres").c_str()) == PQPING_OK;
  };
  if (!WaitUntil(settled) || !process_->Running()) {
    throw std::runtime_error("PostgreSQL did not start: " + process_->Err());
  }
}

std::string Postgres::Url(const std::string& user, const std::string& database) const {
  return fmt::format("postgres://{}:{}@{}/{}", user, password_, port_.address(), database);
}

void Postgres::Administer(const std::string& statement) const {
  const absl::StatusOr<sql::Link> link = sql::Dial(Url("postgres", "postgres"));
  const absl::Status status = link.ok() ? sql::RunPlainly(link->get(), statement) : link.status();
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

bool OnPostgres() {
  const char* const engine = std::getenv("SECATEUR_TEST_ENGINE");
  return engine != nullptr && std::string_view(engine) == "postgres";
}

std::string TestDatabaseUrl() { return OnPostgres() ? Postgres::Shared().NewDatabase() : ""; }

}  // namespace secateur::testing
