#include "cli/serving/local_fleet.h"

#include "common/base/status.h"

namespace secateur::cli {

agent::JoinOptions EnrolledJoin(const std::string& address, const std::string& name,
                                const Labels& labels) {
  // One server and a few agents can afford to show figures as soon as they are committed.
  return {.server = address,
          .name = name,
          .labels = labels,
          .report_interval = absl::Milliseconds(500),
          .first_config_wait = absl::Seconds(30)};
}

absl::StatusOr<agent::JoinOptions> LocalJoin(server::Server& server,
                                             const std::string& agent_folder,
                                             const std::string& name, const Labels& labels) {
  agent::JoinOptions join = EnrolledJoin(server.admin().address, name, labels);
  if (!agent::IsEnrolled(agent_folder, server.admin().ca_certificate)) {
    ASSIGN_OR_RETURN(join.token, server.MakeJoinToken({}, 1));
  }
  return join;
}

}  // namespace secateur::cli
