#pragma once

#include "agent/storage/database.h"
#include "agent/uplink/identity.h"
#include "agent/uplink/outbox.h"
#include "agent/uplink/uplink.h"
#include "common/pki/secrets.h"
#include "secateur/v1/admin_hosts.pb.h"
#include "secateur/v1/admin_lists.pb.h"
#include "secateur/v1/admin_usage.pb.h"
#include "tests/server/runtime/fixture.h"

// Agents' uplinks, without their proxies, joined to the fixture's server.
namespace secateur::testing {

inline constexpr absl::Duration kLong = absl::Seconds(60);

struct Agent {
  Agent(const std::string& folder, agent::JoinOptions options)
      : database(*agent::OpenAgentDatabase(folder)),
        outbox(
            std::make_unique<agent::Outbox>(*database, folder, absl::Now, pki::RandomPositive())) {
    EXPECT_OK(outbox->Start());
    const auto apply = [this](const v1::Config& config) {
      lists = config.policy().current().lists_size();
      return absl::OkStatus();
    };
    uplink =
        *agent::Uplink::Start(std::move(options), folder, *outbox, {.apply = apply}, absl::Now);
  }
  ~Agent() { outbox->Close().IgnoreError(); }

  void Spend(int64_t micros, const std::string& model = "") const {
    const auto report = FromText<v1::Report>(
        fmt::format("rows {{ minute: {} key {{ model: '{}' }} counts {{ cost_micros: {} }} }}",
                    absl::ToUnixSeconds(absl::Now()), model, micros));
    ASSERT_OK(database->Write([&](sql::Connection& db) { return outbox->Add(db, report); }));
  }

  std::atomic<int> lists = -1;
  std::unique_ptr<sql::Database> database;
  std::unique_ptr<agent::Outbox> outbox;
  std::unique_ptr<agent::Uplink> uplink;
};

class UplinkTest : public ServerTest {
 protected:
  std::unique_ptr<Agent> Join(const std::string& name, const std::string& token,
                              bool ephemeral = false) {
    return std::make_unique<Agent>(folder_.Path(name),
                                   agent::JoinOptions{.server = options_.listen,
                                                      .token = token,
                                                      .name = name,
                                                      .ephemeral = ephemeral,
                                                      .report_interval = absl::Milliseconds(50),
                                                      .first_config_wait = kLong});
  }

  v1::UsageAnswer Usage(const std::string& query = "") {
    return Admin<v1::GetUsageResponse, v1::GetUsageRequest>("query {" + query + "}").answer();
  }
  int64_t Hosts() { return Admin<v1::ListHostsResponse, v1::ListHostsRequest>("").total_size(); }
  void SetList() { Admin<v1::SetListResponse, v1::SetListRequest>("patch { name: 'l' }"); }
  std::string Certificate(const std::string& name) {
    return agent::ReadIdentity(folder_.Path(name))->certificate();
  }
};

}  // namespace secateur::testing
