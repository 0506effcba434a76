#include "cli/connect/connection.h"
#include "cli/context/context.h"
#include "common/base/text.h"

namespace secateur::cli {
namespace {

struct Flags {
  std::string client;
  bool undo = false;
};

absl::Status Run(const Flags& flags, const LocalApi& api) {
  const absl::StatusOr<const connect::Client*> found = connect::FindClient(flags.client);
  if (!found.ok()) {
    return Invalid("{}; start any other program with `secateur run -- COMMAND`",
                   Message(found.status()));
  }
  const connect::Client& client = **found;
  const connect::Place place = connect::Place::Here();
  if (place.Home().empty()) return Invalid("set HOME, under which clients keep their settings");
  connect::Lines said;
  absl::Status status = flags.undo ? Disconnect(client, api, DefaultDataFolder(), said)
                                   : Connect(client, place, api, DefaultDataFolder(), said);
  for (const std::string& line : said) fmt::print("{}\n", Printable(line));
  return status;
}

void Define(Command command) {
  auto& flags = command.State<Flags>();
  command.Flag("CLIENT", flags.client, "claude, codex, gemini or opencode").Required();
  command.Flag("--undo", flags.undo, "Put its settings back as they were");
  const LocalApi& api = LocalApi::Of(command);
  command.Example("secateur connect claude");
  command.OnRun([&] { return Run(flags, api); });
}

const Registration kConnect("connect", "Point a client's own settings at the agent", Define);

}  // namespace
}  // namespace secateur::cli
