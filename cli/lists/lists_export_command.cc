#include <algorithm>

#include "agent/hostfile/host_file.h"
#include "cli/connect/client.h"
#include "cli/context/context.h"
#include "cli/context/local_api.h"
#include "cli/tools/client_settings.h"
#include "common/base/status.h"
#include "common/base/text.h"
#include "common/rules/lists.h"
#include "common/system/files.h"
#include "secateur/v1/admin_lists.pb.h"
#include "secateur/v1/tools.pb.h"

namespace secateur::cli {
namespace {

struct Flags {
  std::string name;
  std::string client;
  std::string config;
};

absl::StatusOr<ClientSettings> FromFile(const Flags& flags) {
  if (flags.name != "local") return Invalid("the list of a host's file is named `local`");
  ASSIGN_OR_RETURN(const std::string text, ReadFile(flags.config));
  ASSIGN_OR_RETURN(const agent::HostFile host, agent::ParseHostFile(text, flags.config));
  return SettingsFor(flags.client, host.list, {});
}

absl::StatusOr<ClientSettings> FromServer(const Flags& flags, const Context& context,
                                          const LocalApi& api) {
  if (flags.name.empty() || flags.name == "local") {
    return Invalid("name a list of the server's, or give `local` with --config FILE");
  }
  ASSIGN_OR_RETURN(const rpc::Client server, context.Connect());
  v1::ListListsRequest request;
  request.set_name(flags.name);
  ASSIGN_OR_RETURN(const auto lists, server.Call<v1::ListListsResponse>(request));
  if (lists.lists().empty()) {
    return absl::FailedPreconditionError(
        fmt::format("list {} is still being rolled out; export it when that is done", flags.name));
  }
  const v1::ToolList& list = lists.lists(0).revision().list();
  std::vector<std::string> seen;
  if (std::ranges::any_of(list.remove(), IsGlob)) {
    api.Flush();
    ASSIGN_OR_RETURN(const auto tools, server.Call<v1::ListToolsResponse>(v1::ListToolsRequest()));
    for (const v1::ToolAdvice& tool : tools.tools()) {
      if (std::ranges::count(tool.clients(), flags.client, rules::FamilyOf) > 0)
        seen.push_back(tool.name());
    }
  }
  return SettingsFor(flags.client, list, seen);
}

absl::Status Run(Flags flags, const Context& context, const LocalApi& api) {
  ASSIGN_OR_RETURN(const connect::Client* client, connect::FindClient(flags.client));
  flags.client = client->name;
  ASSIGN_OR_RETURN(const ClientSettings settings,
                   flags.config.empty() ? FromServer(flags, context, api) : FromFile(flags));
  fmt::print("{}", settings.text);
  for (const std::string& note : settings.notes) fmt::print(stderr, "note: {}\n", Printable(note));
  fmt::print(stderr, "Merge this into {}, between conversations.\n", settings.file);
  return absl::OkStatus();
}

void Define(Command lists) {
  Command command =
      lists.Subcommand("export",
                       "Print the client settings that remove the same tools as a list\n"
                       "A client that drops the tools itself needs no agent for it, and counts the "
                       "freed context window correctly.");
  auto& flags = command.State<Flags>();
  command.Flag("NAME", flags.name, "The list").Required().ValueName("");
  command
      .Flag("--client", flags.client, "Whose settings: claude-code, codex, gemini-cli or opencode")
      .Required()
      .ValueName("CLIENT");
  command.Flag("--config", flags.config, "A host's file, for its list `local`").ValueName("FILE");
  const Context& context = Context::Of(command);
  const LocalApi& api = LocalApi::Of(command);
  command.Example("secateur lists export laptops --client claude-code");
  command.OnRun([&] { return Run(flags, context, api); });
}

const Registration kExport("lists", "", Define);

}  // namespace
}  // namespace secateur::cli
