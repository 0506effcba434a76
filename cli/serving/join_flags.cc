#include "cli/serving/join_flags.h"

#include "common/base/status.h"

namespace secateur::cli {

JoinFlags& JoinFlags::Of(Command command) {
  auto& flags = command.State<JoinFlags>();
  command.Flag("--join", flags.options_.server, "The server of the fleet to join")
      .ValueName("HOST:PORT")
      .FromEnvironment("SECATEUR_JOIN");
  command.Flag("--token", flags.options_.token, "A join token, from `secateur tokens create`")
      .ValueName("TOKEN")
      .FromEnvironment("SECATEUR_JOIN_TOKEN");
  command.Flag("--token-file", flags.options_.token_file, "A file that holds the token")
      .ValueName("FILE");
  command.Flag("--name", flags.options_.name, "This host's name (default: the machine's)")
      .ValueName("NAME");
  command.Flag("--label", flags.labels_, "A label for this host; may be repeated")
      .ValueName("KEY=VALUE");
  return flags;
}

absl::StatusOr<std::optional<agent::JoinOptions>> JoinFlags::Options() const {
  if (options_.server.empty()) {
    if (options_.token.empty() && options_.token_file.empty() && labels_.empty())
      return std::nullopt;
    return Invalid("a token or a label is for joining a fleet; add --join HOST:PORT");
  }
  agent::JoinOptions options = options_;
  ASSIGN_OR_RETURN(options.labels, ParseLabels(labels_));
  return options;
}

}  // namespace secateur::cli
