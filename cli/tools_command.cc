#include <algorithm>

#include "cli/context/context.h"
#include "cli/tools/advice_text.h"
#include "common/base/status.h"
#include "common/protojson/protojson.h"

namespace secateur::cli {
namespace {

struct Flags {
  v1::ListToolsRequest request;
  int64_t days = 30;
  int64_t min_conversations = 20;
  bool json = false;
};

Flags& Declare(Command command, const Context& context,
               std::string (*describe)(const v1::ListToolsResponse&)) {
  auto& flags = command.State<Flags>();
  command.Flag("--hosts", *flags.request.mutable_hosts(), "Only these hosts, such as env=dev")
      .ValueName("SELECTOR");
  command.Flag("--days", flags.days, "How far back to look").ValueName("N");
  command.Flag("--json", flags.json, "Print JSON");
  command.OnRun([&flags, &context, describe]() -> absl::Status {
    if (flags.days < 1) return Invalid("--days must be at least 1");
    if (flags.min_conversations < 1) return Invalid("--min-conversations must be at least 1");
    flags.request.set_days(static_cast<int>(std::min<int64_t>(flags.days, INT32_MAX)));
    flags.request.set_min_conversations(flags.min_conversations);
    ASSIGN_OR_RETURN(const auto answer, context.Call<v1::ListToolsResponse>(flags.request));
    fmt::print("{}", flags.json ? ToJson(answer) + "\n" : describe(answer));
    return absl::OkStatus();
  });
  return flags;
}

void Define(Command command) {
  Context& context = Context::Of(command);
  Declare(command, context, DescribeTools);

  Command recommend = command.Subcommand("recommend", "Rank what the fleet could do without");
  Flags& flags = Declare(recommend, context, DescribeRecommendation);
  recommend.Flag("--list", *flags.request.mutable_list(), "The list to add to, and so its hosts")
      .ValueName("NAME");
  recommend
      .Flag("--min-conversations", flags.min_conversations,
            "Hold back a tool that was offered in fewer")
      .ValueName("N");
  context.Declare(recommend);
  recommend.Example("secateur tools recommend --list laptops");
}

const Registration kTools("tools", "What tools cost, and which to cut", Define);

}  // namespace
}  // namespace secateur::cli
