#include "cli/serving/agent_flags.h"

#include <cstdlib>

#include "cli/serving/service_manager.h"
#include "common/base/status.h"
#include "common/system/files.h"

namespace secateur::cli {
namespace {

constexpr int64_t kMostThreads = 1024;

absl::Status ReadAddress(std::string_view flag, const std::string& text, http::Address& address) {
  const absl::StatusOr<http::Address> parsed = http::ParseAddress(text);
  if (parsed.ok()) address = *parsed;
  return Within(flag, parsed.status());
}

}  // namespace

AgentFlags& AgentFlags::Of(Command command) {
  auto& flags = command.State<AgentFlags>();
  agent::AgentOptions& options = flags.options_;
  command
      .Flag("--config", options.config_file,
            "The host's file, reloaded when it changes (default: config.yaml in the agent's data)")
      .ValueName("FILE");
  command.Flag("--listen", flags.listen_, "Where clients reach the proxy").ValueName("HOST:PORT");
  command.Flag("--api-listen", flags.api_listen_, "Where the local API and /metrics are served")
      .ValueName("HOST:PORT");
  command.Flag("--upstream", options.upstreams, "Add or replace an upstream; may be repeated")
      .ValueName("NAME=URL");
  command.Flag("--pool", options.pool,
               "This agent shares its clients with others, behind a load balancer");
  command.Flag("--tls-cert", flags.certificate_file_, "Serve the proxy over TLS with this chain")
      .ValueName("FILE");
  command.Flag("--tls-key", flags.key_file_, "The key of --tls-cert").ValueName("FILE");
  command.Flag("--plaintext", options.proxy.plaintext,
               "Allow listening beyond this machine without TLS, which exposes API keys");
  command.Flag("--threads", flags.threads_, "Proxy threads; 0 is one for each core").ValueName("N");
  return flags;
}

absl::StatusOr<agent::AgentOptions> AgentFlags::Options(const std::string& data_folder) const {
  agent::AgentOptions options = options_;
  options.data_folder = data_folder;
  RETURN_IF_ERROR(ReadAddress("--listen", listen_, options.proxy.listen));
  RETURN_IF_ERROR(ReadAddress("--api-listen", api_listen_, options.api_listen));
  const std::vector<int> inherited = InheritedSockets();
  if (inherited.size() > 2) {
    return Invalid("{} sockets were passed; list only the proxy's and then the local API's",
                   inherited.size());
  }
  if (!inherited.empty()) options.proxy.inherited_socket = inherited[0];
  if (inherited.size() == 2) options.inherited_api_socket = inherited[1];
  if (threads_ < 0 || threads_ > kMostThreads) {
    return Invalid("--threads must be from 0 to {}", kMostThreads);
  }
  options.proxy.threads = static_cast<int>(threads_);
  if (certificate_file_.empty() != key_file_.empty()) {
    return Invalid("give both --tls-cert and --tls-key, or neither");
  }
  if (!key_file_.empty()) {
    http::TlsIdentity& identity = options.proxy.tls.emplace();
    ASSIGN_OR_RETURN(identity.certificate_chain, ReadFile(certificate_file_));
    ASSIGN_OR_RETURN(identity.private_key, ReadFile(key_file_));
  }
  ASSIGN_OR_RETURN(options.proxy.egress, agent::EgressFromEnvironment(std::getenv));
  return options;
}

}  // namespace secateur::cli
