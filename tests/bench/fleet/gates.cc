// What reads the hosts' evidence: `tools`, and a rollout's gate. The hosts are rows, and none is
// connected.

#include <algorithm>
#include <array>
#include <functional>
#include <stdexcept>

#include <absl/time/clock.h>
#include <fmt/format.h>

#include "common/base/hash.h"
#include "common/base/text.h"
#include "secateur/v1/admin_lists.pb.h"
#include "server/admin/handlers.h"
#include "server/ledger/evidence_editor.h"
#include "server/ledger/ingest.h"
#include "server/lists/tool_report.h"
#include "server/rollout/driver.h"
#include "server/rollout/figures.h"
#include "server/store/partitions.h"
#include "server/store/rollouts.h"
#include "tests/bench/fleet/stage.h"
#include "tests/support/proto.h"

namespace secateur::bench {
namespace {

using testing::FromText;

constexpr int64_t kDay = 86400;
constexpr int kLabelSets = 120;
constexpr int kHostsATransaction = 100;

void Check(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

void Write(sql::Database& database, absl::FunctionRef<void(sql::Connection&)> work) {
  Check(database.Write([&](sql::Connection& db) {
    work(db);
    return absl::OkStatus();
  }));
}

void AddHosts(sql::Connection& db, int hosts, int64_t now) {
  for (int set = 0; set < kLabelSets; ++set) {
    Check(db.Execute("INSERT INTO label_sets VALUES (?, ?)",
                     {set + 1, fmt::format("env=e{},team=t{}", set % 3, set % 40)}));
  }
  // About the size of a real one.
  v1::Hello hello;
  hello.set_hostname(std::string(250, 'x'));
  for (int host = 1; host <= hosts; ++host) {
    const std::string name = fmt::format("host{}", host);
    Check(db.Execute(
        "INSERT INTO hosts (number, id, name, hostname, token_id, cloned_from, ephemeral, "
        "enroll_time, last_seen, reported_through, label_set, hello) "
        "VALUES (?1, ?2, ?3, ?3, '', '', 0, ?4, ?4, ?4, ?5, ?6)",
        {host, fmt::format("{:016x}", Mix(host, 1)), name, now, host % kLabelSets + 1,
         sql::Blob{hello.SerializeAsString()}}));
  }
}

double MillisOf(const std::function<void()>& work) {
  const absl::Time start = absl::Now();
  work();
  return SecondsSince(start) * 1000;
}

void Print(const std::string& what, double millis) {
  fmt::print("  {:7.0f} ms  {}\n", millis, what);
}

void PrintMedian(const std::string& what, const std::function<void()>& work) {
  std::array<double, 5> runs{};
  for (double& millis : runs) millis = MillisOf(work);
  std::ranges::sort(runs);
  Print(what, runs[runs.size() / 2]);
}

// The client's own 20 tools, and 5 of each of the host's 4 MCP servers, of which there are 12.
v1::Report DayOfTools(int host, int64_t day) {
  v1::Report report;
  for (int tool = 0; tool < 40; ++tool) {
    const auto luck = static_cast<int64_t>(Mix(Mix(host, day), tool) % 1000);
    v1::ToolRow& row = *report.add_tools();
    row.set_day(day);
    row.set_client("claude-code");
    row.set_tool(tool < 20
                     ? fmt::format("OwnTool{}", tool)
                     : fmt::format("mcp__server{}__tool_{}", (host + tool / 5) % 12, tool % 5));
    row.set_tool_namespace("");
    row.set_bytes(2000);
    row.set_tokens(500);
    row.set_catalogue_tokens(20);
    row.set_conversations(12);
    row.set_loader_conversations(12);
    row.set_cost_micros(100 * luck);
    if (tool % 5 != 0) continue;
    row.set_calls(luck % 9);
    row.set_projected_load_micros(20 * luck);
  }
  return report;
}

void AddDayOfTools(sql::Connection& db, int hosts, int64_t day) {
  for (int host = 1; host <= hosts; ++host) {
    Check(db.WriteRow("INSERT INTO tool_evidence VALUES (?, ?, ?)",
                      {day, host, sql::Blob{DayOfTools(host, day).SerializeAsString()}}));
  }
}

// `tools` reads the spend from the sums of each set of labels, which a few hosts of each fill.
void AddSpend(sql::Connection& db, int64_t time) {
  server::Ingest ingest(db, absl::Now());
  for (int host = 1; host <= 8 * kLabelSets; ++host) {
    v1::Upload upload;
    v1::Batch& batch = *upload.add_batches();
    batch.set_epoch(Mix(host, time));
    batch.set_sequence(1);
    batch.set_time(time);
    batch.set_report(BusyMinute(host / 7 + host, time, false).SerializeAsString());
    Must(ingest.Take({.host = host, .labels = {{0, host % kLabelSets + 1}}}, upload));
  }
  Check(ingest.Finish());
}

int64_t HostsSummed(sql::Database& database) {
  int64_t count = 0;
  Check(database.Read([&](sql::Connection& db) {
    count = *Must(db.QueryInt("SELECT COUNT(DISTINCT host) FROM tool_sums"));
    return absl::OkStatus();
  }));
  return count;
}

// A server's handlers and scheduler, in this process and on a clock of its own.
struct Scheduler {
  explicit Scheduler(std::unique_ptr<sql::Database> opened) : database(std::move(opened)) {
    server::AddHandlers(api);
  }

  template <typename Response, typename Request>
  void Ask(const std::string& text) {
    const auto request = FromText<Request>(text);
    Response response;
    Check(api.Act("bench", [&](server::Call& call) {
      return api.MethodFor(request).handle(call, request, response);
    }));
  }

  absl::Status Read(server::Api::Work work) {
    return database->Read([&](sql::Connection& db) {
      server::Call call{db, fleet, now, "bench"};
      return work(call);
    });
  }

  v1::GateFigures Gate(int64_t id) {
    v1::GateFigures figures;
    Check(Read([&](server::Call& call) {
      const v1::Rollout rollout = *Must(server::FindRollout(call.db, id));
      const rollout::Schedule schedule = Must(rollout::ParseSchedule(rollout.plan()));
      figures = Must(rollout::GatherFigures(call, rollout, schedule, absl::InfinitePast()));
      if (rollout::Decide(rollout, schedule, now, figures).action !=
          rollout::Decision::Action::kWait) {
        throw std::runtime_error("the gate did not wait");
      }
      return absl::OkStatus();
    }));
    return figures;
  }

  std::unique_ptr<sql::Database> database;
  server::FleetPolicy fleet;
  absl::Time now = absl::Now() - absl::Hours(7 * 24);
  Clock clock = [this] { return now; };
  server::Api api{*database, fleet, clock, nullptr};
  rollout::Driver driver{*database, fleet, clock};
};

// Every `stride`th host from `first` uploads a conversation. Half of them have the new revisions,
// and one conversation in fifty is rejected anyway.
int64_t UploadConversations(Scheduler& server, int hosts, int first, int stride) {
  const int64_t minute = absl::ToUnixSeconds(server.now) / 60 * 60;
  auto row =
      FromText<v1::RevisionRow>("conversations: 1 defer_avoided_micros: 900 load_micros: 70");
  row.set_minute(minute);
  for (const char* tool : {"Read", "Bash", "Workflow"}) {
    *row.add_calling_conversations() = FromText<v1::ToolCalls>(
        fmt::format("client: 'claude-code' tool: '{}' tool_namespace: '' calls: 1", tool));
  }
  int64_t uploads = 0;
  for (int from = first; from <= hosts; from += stride * kHostsATransaction) {
    const int until = std::min(from + stride * kHostsATransaction, hosts + 1);
    Write(*server.database, [&](sql::Connection& db) {
      server::EvidenceEditor editor(db);
      for (int host = from; host < until; host += stride) {
        for (const char* list : {"changed", "new", ""}) editor.ExpectRevisions(host, list, minute);
      }
      for (int host = from; host < until; host += stride, ++uploads) {
        const bool has_new = Mix(host, 2) % 2 == 0;
        row.set_harmed_conversations(Mix(host, minute) % 50 == 0 ? 1 : 0);
        editor.Begin(host);
        for (const auto& [list, revision] :
             {std::pair("changed", has_new ? 2 : 1), {"new", has_new ? 1 : -1}, {"", 0}}) {
          row.set_list(list);
          row.set_revision(revision);
          if (revision >= 0) editor.Add(row);
        }
        server::Cost cost;
        Check(editor.Store(cost));
      }
      Check(editor.Finish());
    });
  }
  return uploads;
}

void TimePromotion(Scheduler& server) {
  double locked = 0;
  const auto read = [&](server::Api::Work work) { return server.Read(work); };
  const auto write = [&](server::Api::Work work) {
    locked += MillisOf([&] { Check(server.api.Act("bench", work)); });
    return absl::OkStatus();
  };
  const auto request = FromText<v1::SteerRolloutRequest>("id: 1 action: ROLLOUT_ACTION_PROMOTE");
  v1::SteerRolloutResponse response;
  Print("a promotion, with the status in its answer", MillisOf([&] {
          Check(server.api.MethodFor(request).handle_in_parts({read, write}, request, response));
        }));
  Print("of that, under the write lock", locked);
}

}  // namespace

void MeasureTools(sql::Engine engine, int hosts) {
  fmt::print("Tools: {} hosts with 40 tools on each of 30 days and today\n", hosts);
  Stage stage(engine);
  const std::unique_ptr<sql::Database> database = stage.OpenDatabase();
  const int64_t today = Now() / kDay * kDay;
  Write(*database, [&](sql::Connection& db) {
    Check(server::AddPartitions(db, server::kToolRows, today - 30 * kDay, today + kDay));
  });
  for (int64_t day = today - 30 * kDay; day <= today; day += kDay) {
    Write(*database, [&](sql::Connection& db) {
      AddDayOfTools(db, hosts, day);
      AddSpend(db, day);
    });
  }
  std::string lists = "lists:\n";
  for (int i = 0; i < hosts / 100; ++i) {
    lists += fmt::format("  - {{name: l{0}, hosts: team=t{1}, remove: [Unused{0}]}}\n", i, i % 40);
  }
  stage.home.Ok({"apply", "-f", stage.home.Write("fleet.yaml", lists)});
  Write(*database, [&](sql::Connection& db) { AddHosts(db, hosts, Now()); });

  stage.Restart();
  Print("adding up every host's days, in the background", MillisOf([&] {
          while (HostsSummed(*database) < hosts) {
            if (!stage.server->process().Running()) throw std::runtime_error("the server ended");
            absl::SleepFor(absl::Milliseconds(200));
          }
        }));
  stage.Restart();
  Print("tools, first after a restart", MillisOf([&] { stage.home.Ok({"tools"}); }));
  for (const testing::Arguments& command :
       std::vector<testing::Arguments>{{"--version"},
                                       {"tools"},
                                       {"tools", "recommend"},
                                       {"tools", "--days", "7"},
                                       {"tools", "--days", "90"},
                                       {"tools", "--days", "14"},
                                       {"tools", "--hosts", "team=t7"}}) {
    PrintMedian(Join(command, " "), [&] { stage.home.Ok(command); });
  }

  // The server's clock cannot be moved, so this process answers in its place.
  Write(*database, [&](sql::Connection& db) { AddDayOfTools(db, hosts, today + kDay); });
  Scheduler tomorrow(stage.OpenDatabase());
  tomorrow.now = absl::FromUnixSeconds(today + kDay + 60);
  PrintMedian("the server's part, just after midnight if every host is busy by then", [&] {
    Check(
        tomorrow.Read([](server::Call& call) { return server::ReportOnTools(call, {}).status(); }));
  });
}

void MeasureGates(sql::Engine engine, int hosts) {
  fmt::print("Gates: {} hosts, a week into three rollouts that defer a tool\n", hosts);
  Stage stage(engine);
  stage.server->Stop();
  Scheduler server(stage.OpenDatabase());
  Write(*server.database, [&](sql::Connection& db) {
    Check(server::AddPartitions(db, server::kRevisionRows, Now() - 8 * kDay, Now()));
  });
  server.Ask<v1::SetListResponse, v1::SetListRequest>("patch { name: 'changed' also_remove: 'A' }");
  for (const char* list : {"name: 'changed'", "name: 'new'", "name: 'some' hosts: 'env'"}) {
    server.Ask<v1::StartRolloutResponse, v1::StartRolloutRequest>(
        fmt::format("patch {{ {} also_defer: 'Workflow' }} steps: '50%:30d,90%:1d,100%'", list));
  }
  Write(*server.database, [&](sql::Connection& db) { AddHosts(db, hosts, Now()); });

  int64_t conversations = 0;
  for (int day = 0; day < 7; ++day) {
    server.now += absl::Hours(24);
    conversations += UploadConversations(server, hosts, day % 5 + 1, 5);
    Check(server.driver.Tick());
  }
  // A fifth of the hosts are busy, and each uploads every 5 seconds.
  server.now += absl::Seconds(10);
  conversations += UploadConversations(server, hosts, 2, 25);
  for (const auto& [id, what] :
       {std::pair(1, "a changed list"), {2, "a new list"}, {3, "a new list with a selector"}}) {
    PrintMedian(fmt::format("the gate of {}, with a second of uploads to add", what), [&, id = id] {
      const v1::GateFigures figures = server.Gate(id);
      if (figures.new_revision().conversations() + figures.old_revision().conversations() !=
          conversations) {
        throw std::runtime_error("the gate's figures differ from what was sent");
      }
    });
  }
  Print("the scheduler reads all three, and stores their sums",
        MillisOf([&] { Check(server.driver.Tick()); }));
  server.now += absl::Minutes(1);
  UploadConversations(server, hosts, 2, 5);
  Check(server.driver.Tick());
  TimePromotion(server);
  Write(*server.database,
        [](sql::Connection& db) { Check(db.Execute("UPDATE gate_sums SET body = NULL")); });
  Print(fmt::format("a gate without sums, as after an upgrade, from {} rows", 8 * hosts / 5),
        MillisOf([&] { server.Gate(1); }));
}

}  // namespace secateur::bench
