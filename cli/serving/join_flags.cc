#include "cli/serving/join_flags.h"

#include "common/base/status.h"
#include "common/base/text.h"
#include "common/system/files.h"

namespace secateur::cli {

JoinFlags& JoinFlags::Of(Command command) {
  auto& flags = command.State<JoinFlags>();
  command.Flag("--join", flags.options_.server, "The server of the fleet to join")
      .ValueName("HOST:PORT")
      .FromEnvironment("SECATEUR_JOIN");
  command.Flag("--token", flags.options_.token, "A join token, from `secateur tokens create`")
      .ValueName("TOKEN")
      .FromEnvironment("SECATEUR_JOIN_TOKEN");
  command.Flag("--token-file", flags.token_file_, "A file that holds the token").ValueName("FILE");
  command.Flag("--name", flags.options_.name, "This host's name (default: the machine's)")
      .ValueName("NAME");
  command.Flag("--label", flags.labels_, "A label that this host claims; may be repeated")
      .ValueName("KEY=VALUE");
  return flags;
}

absl::StatusOr<std::optional<agent::JoinOptions>> JoinFlags::Options() const {
  if (options_.server.empty()) {
    if (options_.token.empty() && token_file_.empty() && labels_.empty()) return std::nullopt;
    return Invalid("a token or a label is for joining a fleet; add --join HOST:PORT");
  }
  agent::JoinOptions options = options_;
  if (!token_file_.empty()) {
    ASSIGN_OR_RETURN(options.token, ReadFile(token_file_));
  }
  options.token = Trim(WithoutByteOrderMark(options.token));
  ASSIGN_OR_RETURN(options.labels, ParseLabels(labels_));
  return options;
}

}  // namespace secateur::cli
