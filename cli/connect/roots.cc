#include "cli/connect/roots.h"

#include <filesystem>

#include <openssl/x509.h>

#include "common/base/hash.h"
#include "common/base/status.h"
#include "common/base/text.h"
#include "common/system/files.h"

namespace secateur::connect {
namespace {

constexpr char kNodeRoots[] = "NODE_EXTRA_CA_CERTS";
constexpr char kOpenSslRoots[] = "SSL_CERT_FILE";
constexpr std::string_view kBundleStem = "secateur-roots-";

// Empty if it names nothing that can be read, or one of our own bundles.
std::string FileIn(const Layers& variables, const std::string& name) {
  const std::string file = variables.Value({"env", name});
  std::error_code gone;
  if (!Exists(file) || file.find(kBundleStem) != std::string::npos) return "";
  return std::filesystem::absolute(file, gone);
}

std::string SystemRoots() {
  // OpenSSL's own, then those of Debian, Red Hat and macOS, for a program built on another system.
  for (const char* file : {X509_get_default_cert_file(), "/etc/ssl/certs/ca-certificates.crt",
                           "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem"}) {
    if (Exists(file)) return file;
  }
  return "";
}

// Named after its sources, so that a later `run` refreshes the very file that `connect` named.
absl::StatusOr<std::string> WriteBundle(const std::vector<std::string>& sources,
                                        const std::string& authorities, const v1::AgentState& state,
                                        const std::string& folder) {
  std::string text;
  for (const std::string& source : sources) {
    if (!source.empty()) text += ReadFile(source).value_or("") + "\n";
  }
  text += authorities;
  std::string file = fmt::format("{}/{}{:08x}.pem", folder, kBundleStem,
                                 Hash(Join(sources) + state.proxy_url()) >> 32);
  if (ReadFile(file).value_or("") == text) return file;
  RETURN_IF_ERROR(MakePrivateFolder(folder));
  RETURN_IF_ERROR(WriteFile(file, text));
  return file;
}

// For the hosts that the agent reads alone. GIT_SSL_CAINFO would outrank the user's own
// `http.sslCAInfo` for every host.
std::string GitParameters(const Layers& variables, const v1::AgentState& state,
                          std::string bundle) {
  for (size_t at = 0; (at = bundle.find('\'', at)) != std::string::npos; at += 4) {
    bundle.replace(at, 1, R"('\'')");
  }
  std::string parameters = variables.Value({"env", "GIT_CONFIG_PARAMETERS"});
  for (const v1::WebProxy::Host& host : state.web_proxy().hosts()) {
    parameters += fmt::format("{}'http.https://{}/.sslCAInfo={}'", parameters.empty() ? "" : " ",
                              host.address(), bundle);
  }
  return parameters;
}

}  // namespace

absl::StatusOr<cli::Environment> RootsVariables(const Client& client, const Layers& variables,
                                                const std::string& authorities,
                                                const v1::AgentState& state,
                                                const std::string& folder) {
  cli::Environment wanted;
  const auto extend = [&](const std::string& name,
                          const std::vector<std::string>& otherwise) -> absl::Status {
    const std::string own = FileIn(variables, name);
    ASSIGN_OR_RETURN(wanted[name], WriteBundle(own.empty() ? otherwise : std::vector{own},
                                               authorities, state, folder));
    return absl::OkStatus();
  };
  // Node adds its file to its built-in roots. Each of the others takes the place of all.
  RETURN_IF_ERROR(extend(kNodeRoots, {}));
  const std::string openssl = FileIn(variables, kOpenSslRoots);
  const std::vector whole{openssl.empty() ? SystemRoots() : openssl, UsersRoots(client, variables)};
  for (const char* name : {kOpenSslRoots, "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE"}) {
    RETURN_IF_ERROR(extend(name, whole));
  }
  if (!wanted.contains(client.roots_variable))
    RETURN_IF_ERROR(extend(client.roots_variable, whole));
  for (const char* name : {"AWS_CA_BUNDLE", "GIT_SSL_CAINFO", "PIP_CERT"}) {
    if (!FileIn(variables, name).empty()) RETURN_IF_ERROR(extend(name, {}));
  }
  wanted["GIT_CONFIG_PARAMETERS"] = GitParameters(variables, state, wanted[kOpenSslRoots]);
  return wanted;
}

std::string UsersRoots(const Client& client, const Layers& variables) {
  const std::string own = FileIn(variables, client.roots_variable);
  return own.empty() ? FileIn(variables, kOpenSslRoots) : own;
}

}  // namespace secateur::connect
