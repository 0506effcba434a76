#pragma once

#include <optional>
#include <set>

#include "common/ledger/times.h"
#include "secateur/v1/admin_lists.pb.h"
#include "secateur/v1/config.pb.h"
#include "server/admin/handlers.h"
#include "server/fleet/view.h"
#include "server/ledger/evidence_editor.h"
#include "server/rollout/driver.h"
#include "server/store/database.h"
#include "tests/support/paths.h"
#include "tests/support/postgres/postgres.h"
#include "tests/support/proto.h"
#include "tests/support/status.h"

namespace secateur::rollout {

// The server's handlers and driver on a real database, with a clock that the test moves. Hosts are
// rows, and their reports are written straight into the evidence.
class FleetTest : public ::testing::Test {
 protected:
  struct Replica {
    Replica(const std::string& folder, const std::string& url, const Clock& clock)
        : database((url.empty() ? server::OpenServerDatabase(folder, clock())
                                : server::OpenSharedDatabase(url, clock()))
                       .value()),
          api(*database, fleet, clock, [] {}),
          driver(*database, fleet, clock) {
      server::AddHandlers(api);
      fleet.start_time = clock();
    }

    std::unique_ptr<sql::Database> database;
    server::FleetPolicy fleet;
    server::Api api;
    Driver driver;
  };

  FleetTest() { Restart(); }

  void Restart() { server_.emplace(folder_.path(), url_, clock_); }

  void Act(absl::FunctionRef<absl::Status(server::Call&)> work) {
    ASSERT_OK(server_->api.Act("test", work));
  }

  void AddHosts(int count, const Labels& labels = {}) {
    Act([&](server::Call& call) -> absl::Status {
      for (int i = 0; i < count; ++i) {
        const std::string name = fmt::format("host-{}", hosts_.size());
        ASSIGN_OR_RETURN(hosts_.emplace_back(),
                         server::AddHost(call.db, {.id = "id of " + name, .hostname = name},
                                         {.token = labels}, now_));
      }
      return absl::OkStatus();
    });
  }

  template <typename Response, typename Request>
  absl::StatusOr<Response> Ask(const std::string& text) {
    const auto request = testing::FromText<Request>(text);
    Response response;
    RETURN_IF_ERROR(server_->api.Act(actor_, [&](server::Call& call) {
      return server_->api.MethodFor(request).handle(call, request, response);
    }));
    return response;
  }

  absl::Status Set(const std::string& patch, const std::string& options = "") {
    return Ask<v1::SetListResponse, v1::SetListRequest>("patch { name: 'l' " + patch +
                                                        "} options {" + options + "}")
        .status();
  }

  // `text` is a v1::Report.
  void Report(const std::vector<server::Host>& hosts, const std::string& text) {
    auto report = testing::FromText<v1::Report>(text);
    ReportEach(hosts, [&](const server::Host&) { return report; });
  }

  void ReportEach(const std::vector<server::Host>& hosts,
                  absl::FunctionRef<v1::Report(const server::Host&)> report_of) {
    Act([&](server::Call& call) -> absl::Status {
      for (const server::Host& host : hosts) {
        const v1::Report report = report_of(host);
        server::EvidenceEditor editor(call.db);
        editor.Begin(host.number);
        server::Cost cost;
        for (v1::RevisionRow row : report.revisions()) {
          row.set_minute(absl::ToUnixSeconds(now_) / 60 * 60);
          editor.Add(row);
        }
        for (v1::ToolRow row : report.tools()) {
          row.set_day(absl::ToUnixSeconds(now_) / 86400 * 86400);
          RETURN_IF_ERROR(editor.Add(row, cost));
        }
        RETURN_IF_ERROR(editor.Store(cost));
        RETURN_IF_ERROR(editor.Finish());
      }
      return absl::OkStatus();
    });
  }

  server::FleetView View() {
    std::optional<server::FleetView> view;
    Act([&](server::Call& call) -> absl::Status {
      ASSIGN_OR_RETURN(view, server::FleetView::Load(call.db));
      return absl::OkStatus();
    });
    return std::move(view).value();
  }

  // The hosts whose config has `tool` in the `remove` of a list in that mode.
  std::vector<server::Host> Removing(const std::string& tool, v1::Mode mode = v1::MODE_ENFORCE) {
    std::vector<server::Host> found;
    server::FleetView view = View();
    for (const server::Host& host : hosts_) {
      for (const v1::ToolList& list : view.ConfigFor(host)->policy().current().lists()) {
        if (list.mode() == mode && std::ranges::count(list.remove(), tool) > 0 &&
            std::ranges::count(list.keep(), tool) == 0) {
          found.push_back(host);
        }
      }
    }
    return found;
  }

  absl::StatusOr<v1::StartRolloutResponse> Start(const std::string& patch, const std::string& plan,
                                                 const std::string& more = "") {
    return Ask<v1::StartRolloutResponse, v1::StartRolloutRequest>("patch { name: 'l' " + patch +
                                                                  "} plan {" + plan + "}" + more);
  }

  // `action` may be followed by more fields.
  absl::Status Steer(const std::string& action) {
    return Ask<v1::SteerRolloutResponse, v1::SteerRolloutRequest>(
               "rollout: 'l' action: ROLLOUT_ACTION_" + action)
        .status();
  }

  v1::RolloutStatus Status() {
    return Ask<v1::ListRolloutsResponse, v1::ListRolloutsRequest>("").value().rollouts(0);
  }

  void Pass(absl::Duration time) {
    now_ += time;
    ASSERT_OK(server_->driver.Tick());
  }

  // The hosts report that Claude Code offered the tool.
  void Saw(const std::vector<server::Host>& hosts, const std::string& tool,
           const std::string& figures = "conversations: 10") {
    Report(hosts, fmt::format("tools {{ client: 'claude-code' tool: '{}' tool_namespace: '' {} }}",
                              tool, figures));
  }

  std::string actor_ = "ana";
  testing::TempFolder folder_;
  const std::string url_ = testing::TestDatabaseUrl();
  // A Friday.
  absl::Time now_ = *ledger::ParseInstant("2027-03-19T12:00Z", absl::UTCTimeZone());
  const Clock clock_ = [this] { return now_; };
  std::optional<Replica> server_;
  std::vector<server::Host> hosts_;
};

}  // namespace secateur::rollout
