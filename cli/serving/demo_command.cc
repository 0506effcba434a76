#include "cli/framework/command.h"
#include "cli/money/usage.h"
#include "cli/output/figures.h"
#include "cli/serving/local_fleet.h"
#include "cli/serving/shutdown.h"
#include "cli/serving/sign_in_link.h"
#include "common/base/status.h"
#include "common/protos/protojson.h"
#include "demo/fleet/fleet.h"
#include "secateur/v1/admin_usage.pb.h"

namespace secateur::cli {
namespace {

struct Flags {
  bool once = false;
  bool json = false;
};

absl::Status PrintSavings(demo::Fleet& fleet, bool json) {
  v1::GetUsageRequest request;
  request.mutable_query()->set_window("24h");
  request.mutable_query()->set_hosts("env=demo");
  request.mutable_query()->set_resolution("total");
  request.mutable_query()->set_group("label:team");
  ASSIGN_OR_RETURN(const auto usage,
                   rpc::Client(fleet.server().admin()).Call<v1::GetUsageResponse>(request));
  if (json) {
    fmt::print("{}\n", ToJson(usage.answer()));
    return absl::OkStatus();
  }
  fmt::print(
      "Sample data: made-up conversations from {}, sent to a stand-in provider.\n\n{}\n"
      "The stand-in's own bill is {}. For the same conversations with no agent it is {}.\n",
      Counted(std::ssize(demo::SampleHosts()), "host"), DescribeUsage(usage.answer()),
      Dollars(fleet.BilledMicros()), Dollars(fleet.UnprunedMicros()));
  return absl::OkStatus();
}

void PrintInvitation(demo::Fleet& fleet, const std::string& link) {
  fmt::print(
      "\nThe dashboard also has a made-up month of a larger fleet, with a rollout under way:\n\n"
      "  {}\n\n"
      "The fleet runs until Ctrl-C, which also deletes its data. In another terminal:\n\n"
      "  export SECATEUR_CONTEXT={} SECATEUR_API={}\n"
      "  secateur agents\n"
      "  secateur usage --group model\n"
      "  secateur rollout status\n"
      "  secateur why Workflow\n",
      link, fleet.server().context_file(), fleet.first_agent().api_url());
  std::fflush(stdout);
}

absl::Status Run(const Flags& flags) {
  const Shutdown shutdown;
  ASSIGN_OR_RETURN(const auto fleet, demo::Fleet::Start(LocalJoin));
  RETURN_IF_ERROR(fleet->Play());
  RETURN_IF_ERROR(PrintSavings(*fleet, flags.json));
  if (flags.once || flags.json) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::string link, MakeSignInLink(fleet->server()));
  PrintInvitation(*fleet, link);
  shutdown.Wait();
  return absl::OkStatus();
}

void Define(Command command) {
  auto& flags = command.State<Flags>();
  command.Flag("--once", flags.once, "Exit after printing the savings");
  command.Flag("--json", flags.json, "Print the savings as JSON, and exit");
  command.OnRun([&] { return Run(flags); });
}

const Registration kDemo(
    "demo",
    "Try secateur on a sample fleet; needs no API key\n"
    "Starts a server, three agents and an imitation provider on this machine, plays made-up "
    "conversations through them, and prints what was saved. Nothing leaves the machine.",
    Define);

}  // namespace
}  // namespace secateur::cli
