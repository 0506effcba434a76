#include "cli/connect/proxy_variables.h"

#include <algorithm>

#include "cli/connect/plan.h"
#include "common/base/status.h"
#include "common/base/text.h"

namespace secateur::connect {
namespace {

std::optional<Found> FirstOf(const Layers& variables, std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (std::optional<Found> found = variables.Find({"env", name})) return found;
  }
  return std::nullopt;
}

// Of both spellings, since programs differ in which they prefer.
std::vector<std::string> Exemptions(const Layers& variables) {
  std::string both =
      variables.Value({"env", "no_proxy"}) + "," + variables.Value({"env", "NO_PROXY"});
  std::ranges::replace(both, ' ', ',');
  std::vector<std::string> entries;
  for (std::string& entry : SplitList(both)) {
    if (std::ranges::count(entries, entry) == 0) entries.push_back(std::move(entry));
  }
  return entries;
}

bool Covers(const std::vector<std::string>& exemptions, const std::string& text) {
  const agent::Egress egress{
      .https_proxy = http::Url(), .http_proxy = http::Url(), .no_proxy = exemptions};
  const absl::StatusOr<http::Url> url = http::ParseUrl(text);
  return url.ok() && egress.ProxyFor(*url) == nullptr;
}

cli::Environment Exempting(std::vector<std::string> entries, const std::vector<std::string>& more) {
  for (const std::string& host : more) {
    if (std::ranges::count(entries, host) == 0) entries.push_back(host);
  }
  return {{"NO_PROXY", Join(entries, ",")}, {"no_proxy", Join(entries, ",")}};
}

std::string AgentHost(const v1::AgentState& state) {
  return http::ParseUrl(state.proxy_url()).value_or(http::Url()).address.host;
}

}  // namespace

// Claude Code and Gemini CLI fall back on the variables for other schemes.
std::optional<Found> HttpsProxy(const Layers& variables) {
  return FirstOf(variables, {"https_proxy", "HTTPS_PROXY", "http_proxy", "HTTP_PROXY", "all_proxy",
                             "ALL_PROXY"});
}

absl::StatusOr<EarlierProxy> EarlierProxy::Of(const Layers& variables,
                                              const v1::AgentState& state) {
  EarlierProxy earlier;
  std::map<std::string, std::string> environment;
  const auto take = [&](const char* key, const char* name, const std::optional<Found>& found) {
    if (!found) return;
    const std::string url =
        found->value.find("://") == std::string::npos ? "http://" + found->value : found->value;
    if (!IsAgentUrl(url, state)) environment[name] = earlier.settings[key] = url;
  };
  take("https", "HTTPS_PROXY", HttpsProxy(variables));
  if (environment.empty()) return earlier;
  take("http", "HTTP_PROXY", FirstOf(variables, {"http_proxy", "HTTP_PROXY"}));
  if (const std::string exempt = Join(Exemptions(variables), ","); !exempt.empty()) {
    environment["NO_PROXY"] = earlier.settings["no_proxy"] = exempt;
  }
  ASSIGN_OR_RETURN(earlier.egress, agent::EgressFromEnvironment([&](const char* name) {
                     const auto found = environment.find(name);
                     return found == environment.end() ? nullptr : found->second.c_str();
                   }));
  return earlier;
}

bool IsExempt(const std::string& url, const Layers& variables) {
  return Covers(Exemptions(variables), url);
}

cli::Environment WebProxyVariables(const Layers& variables,
                                   const std::vector<std::string>& destinations,
                                   const v1::AgentState& state, const std::string& user) {
  std::vector<std::string> entries = Exemptions(variables);
  std::erase_if(entries, [&](const std::string& entry) {
    return std::ranges::any_of(destinations, [&](const std::string& url) {
      return Covers({entry}, url) && !Covers({}, url);
    });
  });
  cli::Environment wanted = Exempting(entries, {"localhost", "127.0.0.1", AgentHost(state)});
  wanted["HTTPS_PROXY"] = wanted["https_proxy"] = WebProxyUrl(state, user);
  return wanted;
}

cli::Environment BypassVariables(const Layers& variables, const v1::AgentState& state) {
  const std::vector<std::string> entries = Exemptions(variables);
  const std::string host = AgentHost(state);
  if (!HttpsProxy(variables) ||
      std::ranges::count(entries, host) + std::ranges::count(entries, "*") > 0) {
    return {};
  }
  return Exempting(entries, {host});
}

std::string WebProxyUrl(const v1::AgentState& state, const std::string& user) {
  const http::Url url = http::ParseUrl(state.web_proxy().url()).value_or(http::Url());
  const size_t colon = url.credentials.find(':');
  if (colon == std::string::npos) return state.web_proxy().url();
  return fmt::format("http://{}{}@{}", user, url.credentials.substr(colon), url.address.ToString());
}

}  // namespace secateur::connect
