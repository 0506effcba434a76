#include "common/rpc/context_file.h"

#include <algorithm>

#include <absl/strings/ascii.h>

#include "common/base/status.h"
#include "common/base/text.h"
#include "common/http/message/address.h"
#include "common/pki/certificates.h"
#include "common/pki/token.h"
#include "common/system/files.h"
#include "common/yaml/writer.h"
#include "common/yaml/yaml.h"

namespace secateur::rpc {

absl::StatusOr<Endpoint> ReadContextFile(const std::string& path) {
  ASSIGN_OR_RETURN(const std::string text, ReadFile(path));
  ASSIGN_OR_RETURN(const yaml::Node root, yaml::Parse(text, path));
  RETURN_IF_ERROR(root.ExpectKeys({"server", "token", "ca"}));
  Endpoint endpoint;
  ASSIGN_OR_RETURN(endpoint.address, root["server"].String());
  RETURN_IF_ERROR(root["server"].Blame(http::ParseAddress(endpoint.address).status()));
  ASSIGN_OR_RETURN(endpoint.ca_certificate, root["ca"].String());
  RETURN_IF_ERROR(root["ca"].Blame(pki::CertificateToDer(endpoint.ca_certificate).status()));
  if (root["token"].absent()) return endpoint;
  ASSIGN_OR_RETURN(const std::string typed, root["token"].String());
  const absl::StatusOr<std::string> token = ParseOperatorToken(typed);
  RETURN_IF_ERROR(root["token"].Blame(token.status()));
  endpoint.token = *token;
  return endpoint;
}

absl::Status WriteContextFile(const std::string& path, const Endpoint& endpoint) {
  std::string text = fmt::format(
      "# Whoever has this file can operate the fleet. On another machine, change `server`.\n"
      "server: {}\ntoken: {}\nca: |\n",
      yaml::Quote(endpoint.address), endpoint.token);
  for (const std::string& line : SplitList(endpoint.ca_certificate, '\n')) {
    text += "  " + line + "\n";
  }
  return WriteFile(path, text);
}

absl::StatusOr<std::string> ParseOperatorToken(std::string_view text) {
  const std::string_view token = Trim(text);
  if (pki::TokenIdOf(token).empty() ||
      !std::ranges::all_of(token, [](char c) { return absl::ascii_isalnum(c) || c == '_'; })) {
    return Invalid("not an operator's token; `secateur tokens create --role ROLE` makes one");
  }
  return std::string(token);
}

}  // namespace secateur::rpc
