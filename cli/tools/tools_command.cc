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
      command.Subcommand("recommend",
                         "Suggest a list, from the tools that hosts offered and called\n"
                         "Weighs what each tool costs against how often it is called, and prints "
                         "the command that would make the change. It changes nothing itself.");
  Flags& flags = Declare(recommend, server, DescribeRecommendation);
  recommend
      .Flag("--list", *flags.request.mutable_list(),
            "Suggest additions to this list, from what its hosts did")
      .ValueName("NAME");
  recommend
      .Flag("--min-conversations", flags.min_conversations,
            "Suggest nothing for a tool that was offered in fewer conversations")
      .ValueName("N");
  server.Declare(recommend);
  recommend.Example("secateur tools recommend --list laptops");
}

const Registration kTools("tools",
                          "Show what each tool's definition costs, and how often it is called",
                          Define);

}  // namespace
}  // namespace secateur::cli
