#include "cli/serving/local_fleet.h"

#include "common/base/status.h"

namespace secateur::cli {

absl::StatusOr<agent::JoinOptions> LocalJoin(server::Server& server,
                                             const std::string& agent_folder,
                                             const std::string& name, const Labels& labels) {
  // One server and a few agents can afford to show figures as soon as they are committed.
  agent::JoinOptions join{.server = server.admin().address,
                          .name = name,
                          .labels = labels,
                          .report_interval = absl::Milliseconds(500),
                          .first_config_wait = absl::Seconds(30)};
  if (!agent::IsEnrolled(agent_folder, server.admin().ca_certificate)) {
    ASSIGN_OR_RETURN(join.token, server.MakeJoinToken({}, 1));
  }
  return join;
}

}  // namespace secateur::cli
