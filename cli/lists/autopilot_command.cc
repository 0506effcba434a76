#include "cli/context/operator.h"
#include "cli/lists/local_zone.h"
#include "cli/output/table.h"
#include "common/base/text.h"
#include "server/rollout/plan/autopilot_plan.h"

namespace secateur::cli {
namespace {

void PrintStatus(const v1::ListAutopilotsResponse& response) {
  if (response.autopilots().empty()) {
    fmt::print("Autopilot is off. `secateur autopilot on LIST` turns it on.\n");
    return;
  }
  Table table({{"LIST"}, {"SCHEDULE"}, {"BY"}, {"LAST LOOK"}, {"OUTCOME"}, {"NEXT LOOK"}});
  for (const v1::Autopilot& autopilot : response.autopilots()) {
    const bool has_run = autopilot.has_last_run_time();
    table.AddRow({autopilot.list(), rollout::Describe(autopilot.settings()), autopilot.author(),
                  has_run ? LocalTime(autopilot.last_run_time()) : "-",
                  has_run ? autopilot.outcome() : "-", LocalTime(autopilot.next_run_time())});
  }
  fmt::print(
      "{}\nIt waits while the fleet is halted, or a person's rollout of the list is unfinished.\n"
      "`secateur rollout status LIST` shows its rollouts.\n",
      table.Text());
}

void DefineOn(Command command, Operator& server) {
  auto& request = command.State<v1::SetAutopilotRequest>();
  v1::AutopilotSettings& settings = *request.mutable_settings();
  command.Flag("LIST", *request.mutable_list(), "The list, which may be new")
      .Required()
      .ValueName("");
  command.Flag("--hosts", *request.mutable_hosts(), "The hosts of a new list (default: all)")
      .ValueName("SELECTOR");
  command.Flag("--every", *settings.mutable_every(), "How often the list is reviewed (default: 7d)")
      .ValueName("SPAN");
  command
      .Flag("--window", *settings.mutable_window(),
            "When a step may begin, such as \"Mon-Thu 09:00-16:00\" (default: any time)")
      .ValueName("\"DAYS HOURS\"");
  command.Flag("--tz", *settings.mutable_tz(), "For --window (default: this machine's)")
      .ValueName("ZONE");
  server.Declare(command);
  command.Example("secateur autopilot on laptops --hosts env=dev --window \"Mon-Thu 09:00-16:00\"");
  command.OnRun([&]() -> absl::Status {
    ASSIGN_OR_RETURN(*settings.mutable_tz(),
                     ZoneForServer(settings.tz(), !settings.window().empty()));
    return server.Ask<v1::SetAutopilotResponse>(
        request, [](const v1::SetAutopilotResponse& response) {
          const v1::Autopilot& autopilot = response.autopilot();
          fmt::print(
              "Autopilot is on for {}list {}, {}.\n"
              "It keeps `defer` and `compact.schemas` current by gated rollouts, and removes "
              "nothing.\n",
              response.made_list() ? "the new " : "", autopilot.list(),
              Printable(rollout::Describe(autopilot.settings())));
        });
  });
}

void DefineOff(Command command, Operator& server) {
  auto& request = command.State<v1::SetAutopilotRequest>();
  command.Flag("LIST", *request.mutable_list(), "The list").Required().ValueName("");
  server.Declare(command);
  command.OnRun([&] {
    return server.Ask<v1::SetAutopilotResponse>(
        request, [&](const v1::SetAutopilotResponse& response) {
          fmt::print("Autopilot is off for list {}, which stays as it is.\n", request.list());
          if (response.cancelled_rollout() > 0) {
            fmt::print("Its rollout {} was cancelled.\n", response.cancelled_rollout());
          }
        });
  });
}

void DefineStatus(Command command, Operator& server) {
  auto& request = command.State<v1::ListAutopilotsRequest>();
  command.Flag("LIST", *request.mutable_list(), "The list (default: all)").ValueName("");
  server.Declare(command);
  command.OnRun([&] { return server.Ask<v1::ListAutopilotsResponse>(request, PrintStatus); });
}

void Define(Command command) {
  Operator& server = Operator::Of(command);
  command.OnRun([&] {
    return server.Ask<v1::ListAutopilotsResponse>(v1::ListAutopilotsRequest(), PrintStatus);
  });
  DefineOn(command.Subcommand("on", "Hand a list to the autopilot"), server);
  DefineOff(command.Subcommand("off", "Take a list back from the autopilot; it stays as it is"),
            server);
  DefineStatus(command.Subcommand(
                   "status", "Show the autopilot's last decision, and when the next one is due"),
               server);
}

const Registration kAutopilot(
    "autopilot",
    "Let the server keep a list up to date by itself\n"
    "At regular times the server works out which tools are cheaper to defer or compact, and rolls "
    "that out in steps. It never removes a tool.",
    Define);

}  // namespace
}  // namespace secateur::cli
