#pragma once

#include <map>

#include "secateur/v1/admin_usage.pb.h"
#include "server/ledger/retention.h"
#include "tests/server/support/world.h"
#include "tests/support/status.h"

namespace secateur::testing {

using Groups = std::map<std::string, int64_t>;

class LedgerTest : public ::testing::Test {
 protected:
  Groups SpendBy(const std::string& query) {
    Groups groups;
    const v1::UsageAnswer answer = world_.Usage(query);
    for (const v1::Counts& group : answer.groups()) groups[group.group()] = group.cost_micros();
    return groups;
  }

  void Relabel(const std::string& host, const std::string& team) {
    Must(world_.Try<v1::LabelHostsResponse, v1::LabelHostsRequest>(fmt::format(
        "assignments {{ host: '{}' labels {{ key: 'team' value: '{}' }} }}", host, team)));
  }

  void Expire(const server::Keep& keep) {
    for (bool more = true; more;) {
      Must(world_.database().Write([&](sql::Connection& db) {
        more = Must(server::ExpireSome(db, keep, world_.now));
        return absl::OkStatus();
      }));
    }
  }

  int64_t Int(const std::string& sql) {
    int64_t value = 0;
    Must(world_.database().Read([&](sql::Connection& db) {
      value = *Must(db.QueryInt(sql));
      return absl::OkStatus();
    }));
    return value;
  }

  World world_;
  Machine& a_ = world_.Add("a", {{"team", "red"}});
  Machine& b_ = world_.Add("b", {{"team", "blue"}});
};

}  // namespace secateur::testing
