#include <algorithm>

#include "cli/context/local_api.h"
#include "cli/context/operator.h"
#include "cli/tools/advice_text.h"
#include "common/base/status.h"

namespace secateur::cli {
namespace {

struct Flags {
  v1::ListToolsRequest request;
  int64_t days = 30;
  int64_t min_conversations = 20;
};

Flags& Declare(Command command, const Operator& server,
               std::string (*describe)(const v1::ListToolsResponse&)) {
  auto& flags = command.State<Flags>();
  command.Flag("--hosts", *flags.request.mutable_hosts(), "Only these hosts, such as env=dev")
      .ValueName("SELECTOR");
  command.Flag("--days", flags.days, "How far back to look").ValueName("N");
  const LocalApi& api = LocalApi::Of(command);
  command.OnRun([&flags, &server, &api, describe]() -> absl::Status {
    if (flags.days < 1) return Invalid("--days must be at least 1");
    if (flags.min_conversations < 1) return Invalid("--min-conversations must be at least 1");
    flags.request.set_days(static_cast<int>(std::min<int64_t>(flags.days, INT32_MAX)));
    flags.request.set_min_conversations(flags.min_conversations);
    api.Flush();
    return server.Ask<v1::ListToolsResponse>(
        flags.request, [&](const auto& answer) { fmt::print("{}", describe(answer)); });
  });
  return flags;
}

void Define(Command command) {
  Operator& server = Operator::Of(command);
  Declare(command, server, DescribeTools);

  Command recommend =
      command.Subcommand("recommend", "Say what to defer, remove, compact or cache");
  Flags& flags = Declare(recommend, server, DescribeRecommendation);
  recommend.Flag("--list", *flags.request.mutable_list(), "The list to add to, and so its hosts")
      .ValueName("NAME");
  recommend
      .Flag("--min-conversations", flags.min_conversations,
            "Hold back a tool that was offered in fewer")
      .ValueName("N");
  server.Declare(recommend);
  recommend.Example("secateur tools recommend --list laptops");
}

const Registration kTools("tools", "What tools cost, and which to cut", Define);

}  // namespace
}  // namespace secateur::cli
