#include <algorithm>

#include <absl/strings/numbers.h>
#include <absl/time/clock.h>
#include <unistd.h>

#include "cli/context/context.h"
#include "cli/lists/flags.h"
#include "cli/lists/local_zone.h"
#include "cli/lists/rollout_text.h"
#include "common/base/status.h"
#include "common/base/text.h"
#include "common/protos/protojson.h"
#include "server/rollout/plan/machine.h"

namespace secateur::cli {
namespace {

struct StartFlags {
  PatchFlags patch;
  v1::RolloutPlan plan;
  std::string steps;
  std::string expected_version;
  std::optional<int64_t> min_conversations;
  std::optional<std::string> max_error_increase;
  std::optional<int64_t> max_calls;
  bool await_deferral_test = false;
  bool force = false;
  bool dry_run = false;
  bool json = false;
};

absl::StatusOr<v1::RolloutPlan> PlanOf(const StartFlags& flags) {
  v1::RolloutPlan plan = flags.plan;
  const bool by_wall_clock =
      !plan.window().empty() || !(plan.at().empty() || plan.at().starts_with('+'));
  ASSIGN_OR_RETURN(*plan.mutable_tz(), ZoneForServer(plan.tz(), by_wall_clock));
  for (const std::string& step : rollout::SplitSteps(flags.steps)) plan.add_steps(step);
  v1::GateLimits& gates = *plan.mutable_gates();
  if (flags.min_conversations) gates.set_min_conversations(*flags.min_conversations);
  if (flags.max_calls) gates.set_max_calls(*flags.max_calls);
  if (flags.await_deferral_test) gates.set_await_deferral_test(true);
  if (double points = 0; flags.max_error_increase) {
    if (!absl::SimpleAtod(*flags.max_error_increase, &points)) {
      return Invalid("--max-error-increase is a number of percentage points, such as 0.5");
    }
    gates.set_max_error_increase(points);
  }
  return plan;
}

void Print(const v1::RolloutStatus& status, bool json) {
  fmt::print("{}", json ? ToJson(status) + "\n" : DescribeRollout(status));
}

absl::Status Start(const StartFlags& flags, const Context& context) {
  v1::StartRolloutRequest request;
  ASSIGN_OR_RETURN(*request.mutable_patch(), flags.patch.Patch());
  v1::ListPatch change = request.patch();
  change.clear_name();
  if (change.ByteSizeLong() == 0) return Invalid("say what to change, such as --also-remove TOOL");
  ASSIGN_OR_RETURN(*request.mutable_plan(), PlanOf(flags));
  request.set_force(flags.force);
  request.set_dry_run(flags.dry_run);
  request.set_expected_version(flags.expected_version);
  ASSIGN_OR_RETURN(const auto response, context.Call<v1::StartRolloutResponse>(request));
  // The server reports this as a field in a dry run, and scripts go by the exit code.
  if (response.review().needs_force() && !flags.force) {
    return absl::FailedPreconditionError(response.review().refusal());
  }
  Print(response.status(), flags.json);
  if (flags.json) return absl::OkStatus();
  PrintWarnings(response.review());
  if (flags.dry_run) {
    fmt::print("To start just this, put --if-version {} in place of --dry-run\n",
               response.status().version());
  }
  return absl::OkStatus();
}

void DefineStart(Command command, Context& context) {
  auto& flags = command.State<StartFlags>();
  flags.patch.Declare(command);
  command
      .Flag("--at", *flags.plan.mutable_at(),
            "When to begin: \"2027-02-01 09:00\", RFC 3339 or +2h (default: now)")
      .ValueName("TIME");
  command.Flag("--tz", *flags.plan.mutable_tz(), "For --at and --window (default: this machine's)")
      .ValueName("ZONE");
  command
      .Flag("--window", *flags.plan.mutable_window(),
            "When a step may begin, such as \"Mon-Thu 09:00-16:00\" (default: any time)")
      .ValueName("\"DAYS HOURS\"");
  command
      .Flag("--steps", flags.steps,
            "The steps, each with how long it lasts: observe:24h, 5%:4h or ring=canary:4h. A step "
            "`approve` waits for `rollout promote`. The last must be 100%")
      .ValueName("A,B");
  command
      .Flag("--min-conversations", flags.min_conversations,
            "How many conversations a step needs before it is judged (default: 50)")
      .ValueName("N");
  command
      .Flag(
          "--max-error-increase", flags.max_error_increase,
          "How far the share of rejected conversations may rise, in percentage points (default: 1)")
      .ValueName("POINTS");
  command
      .Flag("--max-calls", flags.max_calls,
            "How many calls to removed tools are tolerated (default: 0)")
      .ValueName("N");
  command.Flag("--await-deferral-test", flags.await_deferral_test,
               "Hold the last step until deferred tools have been called often enough to compare");
  command.Flag("--force", flags.force, "Remove a tool although the hosts have called it");
  command.Flag("--dry-run", flags.dry_run, "Print the timetable and the hosts, and store nothing");
  command
      .Flag("--if-version", flags.expected_version,
            "Refuse if the list or its rollouts have changed since the dry run that printed this")
      .ValueName("VERSION");
  command.Flag("--json", flags.json, "Print JSON");
  context.Declare(command);
  command.Example(
      "secateur rollout start laptops --also-remove Workflow --at \"2027-02-01 09:00\" \\\n"
      "    --window \"Mon-Thu 09:00-16:00\" --steps observe:24h,5%:4h,25%:24h,100%");
  command.OnRun([&] { return Start(flags, context); });
}

struct Flags {
  std::string which;
  std::optional<int64_t> id;
  std::optional<int64_t> step;
  bool force = false;
  bool watch = false;
  bool json = false;
};

// A watch ends when nothing is left to happen, and fails if what it saw run was taken back.
absl::Status ShowStatus(const Flags& flags, const Context& context) {
  ASSIGN_OR_RETURN(const rpc::Client client, context.Connect());
  v1::ListRolloutsRequest request;
  request.set_list(flags.which);
  std::string shown;
  std::vector<int64_t> watched;
  for (;; absl::SleepFor(absl::Seconds(1))) {
    const auto response = client.Call<v1::ListRolloutsResponse>(request);
    if (!shown.empty() && absl::IsUnavailable(response.status())) continue;
    RETURN_IF_ERROR(response.status());
    const std::string text = flags.json ? ToJson(*response) + "\n" : DescribeRollouts(*response);
    if (std::exchange(shown, text) != text) {
      const bool redraws = flags.watch && !flags.json && isatty(STDOUT_FILENO) != 0;
      fmt::print("{}{}", redraws ? "\x1b[H\x1b[2J" : "", text);
      std::fflush(stdout);
    }
    bool unfinished = false;
    for (const v1::RolloutStatus& status : response->rollouts()) {
      const v1::Rollout& each = status.rollout();
      const bool was_watched = std::ranges::count(watched, each.id()) > 0;
      if (was_watched && each.state() > v1::ROLLOUT_STATE_DONE) {
        return absl::AbortedError(
            fmt::format("rollout {} was rolled back or cancelled", each.id()));
      }
      if (rollout::IsFinished(each)) continue;
      unfinished = true;
      if (!was_watched) watched.push_back(each.id());
    }
    if (!flags.watch || !unfinished) return absl::OkStatus();
  }
}

Flags& DeclareCommon(Command command, Context& context) {
  auto& flags = command.State<Flags>();
  command.Flag("LIST", flags.which, "A list's name, or a rollout's number").ValueName("");
  command.Flag("--json", flags.json, "Print JSON");
  context.Declare(command);
  return flags;
}

void DefineAction(Command command, Context& context, v1::RolloutAction action) {
  Flags& flags = DeclareCommon(command, context);
  command.Flag("--id", flags.id, "The rollout's number, in place of a list's name").ValueName("N");
  command
      .Flag("--if-step", flags.step,
            "Refuse unless the rollout is at step N; 0 means before the first")
      .ValueName("N");
  if (action == v1::ROLLOUT_ACTION_RESUME || action == v1::ROLLOUT_ACTION_PROMOTE) {
    command.Flag("--force", flags.force, "Go on although hosts have called a tool that it removes");
  }
  command.OnRun([&flags, &context, action]() -> absl::Status {
    v1::SteerRolloutRequest request;
    request.set_rollout(flags.which);
    request.set_action(action);
    if (flags.id && *flags.id < 1) return Invalid("--id is a rollout's number, from 1");
    request.set_id(flags.id.value_or(0));
    if (flags.step) {
      request.set_expected_step(static_cast<int>(std::clamp<int64_t>(*flags.step, -1, INT32_MAX)));
    }
    request.set_force(flags.force);
    ASSIGN_OR_RETURN(const auto response, context.Call<v1::SteerRolloutResponse>(request));
    Print(response.status(), flags.json);
    return absl::OkStatus();
  });
}

void Define(Command command) {
  Context& context = Context::Of(command);
  auto& overview = command.State<Flags>();
  command.Flag("--json", overview.json, "Print JSON");
  command.OnRun([&] { return ShowStatus(overview, context); });

  DefineStart(command.Subcommand("start", "Schedule a change to a list"), context);
  Command status = command.Subcommand("status", "Show steps, gates and savings");
  Flags& flags = DeclareCommon(status, context);
  status.Flag("--watch", flags.watch,
              "Follow it to its end; the exit code is 1 if it is rolled back");
  status.OnRun([&] { return ShowStatus(flags, context); });
  DefineAction(
      command.Subcommand("pause", "Stop taking steps; a failing gate still rolls the change back"),
      context, v1::ROLLOUT_ACTION_PAUSE);
  DefineAction(
      command.Subcommand("resume", "Continue a paused rollout, or retry one that was rolled back"),
      context, v1::ROLLOUT_ACTION_RESUME);
  DefineAction(
      command.Subcommand("promote", "Take the next step now, even outside the allowed hours"),
      context, v1::ROLLOUT_ACTION_PROMOTE);
  DefineAction(
      command.Subcommand("cancel", "End a rollout, and put its hosts back on the old revision"),
      context, v1::ROLLOUT_ACTION_CANCEL);
}

const Registration kRollout("rollout",
                            "Change a list in steps, and roll back if it goes wrong\n"
                            "A rollout gives a change to more hosts at each step. Between steps a "
                            "check, called the gate, looks for rejected requests and for calls to "
                            "removed tools, and rolls the change back if it finds too many.",
                            Define);

}  // namespace
}  // namespace secateur::cli
