#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <absl/time/clock.h>

#include "common/base/clock.h"
#include "common/http/message/address.h"
#include "common/rpc/client.h"
#include "common/rules/selector.h"
#include "common/sql/database.h"

namespace secateur::server {

struct ServerOptions {
  std::string data_folder;
  // The PostgreSQL database of which this is a replica; empty for SQLite. It is a secret.
  std::string database_url;
  // HOST:PORT; port 0 takes any that is free.
  std::string listen = "127.0.0.1:7430";
  std::string http_listen = "127.0.0.1:7431";
  // Names and addresses by which browsers and other tools reach it.
  std::vector<std::string> public_names;
  // PEM files to show those callers, in place of a certificate from the fleet's own authority.
  std::string certificate_file;
  std::string key_file;

  absl::Duration keep_minutes = absl::Hours(31 * 24);
  absl::Duration keep_hours = absl::InfiniteDuration();
  absl::Duration keep_days = absl::InfiniteDuration();
  absl::Duration forget_hosts_after = absl::Hours(30 * 24);
  absl::Duration certificate_lifetime = absl::Hours(30 * 24);

  // Where rollouts announce their transitions; may be empty. It is a secret.
  std::string webhook_url;

  // The settings of single sign-on; may be empty.
  std::string sign_on_file;

  // The figures are made up, and the dashboard says so.
  bool sample_data = false;

  Clock clock = absl::Now;
};

// The whole control plane, serving from Start until it is destroyed. Thread-safe.
class Server {
 public:
  // A first start makes the database, the authority and admin.yaml in the data folder.
  static absl::StatusOr<std::unique_ptr<Server>> Start(ServerOptions options);

  virtual ~Server() = default;

  // As bound.
  virtual const http::Address& address() const = 0;
  // Such as http://127.0.0.1:7431.
  virtual std::string http_url() const = 0;

  // What admin.yaml holds, and its path.
  virtual const rpc::Endpoint& admin() const = 0;
  virtual std::string context_file() const = 0;

  // A token with which `uses` agents of this same process can join in the next minutes.
  virtual absl::StatusOr<std::string> MakeJoinToken(const Labels& labels, int64_t uses) = 0;

  virtual sql::Database& database() = 0;
};

}  // namespace secateur::server
