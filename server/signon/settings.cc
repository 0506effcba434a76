#include "server/signon/settings.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "common/base/status.h"
#include "common/base/text.h"
#include "common/http/message/url.h"
#include "common/ledger/times.h"
#include "common/rules/selector.h"
#include "common/system/files.h"
#include "common/yaml/yaml.h"

namespace secateur::signon {
namespace {

absl::StatusOr<Grant> ReadGrant(const yaml::Node& node) {
  RETURN_IF_ERROR(node.ExpectKeys({"group", "role", "hosts"}));
  Grant grant;
  ASSIGN_OR_RETURN(grant.group, node["group"].String());
  ASSIGN_OR_RETURN(const std::string role, node["role"].Choice({"viewer", "operator", "admin"}));
  if (role != "viewer") grant.role = role == "admin" ? v1::ROLE_ADMIN : v1::ROLE_OPERATOR;
  if (!node.Has("hosts")) return grant;
  ASSIGN_OR_RETURN(const std::string hosts, node["hosts"].StringOr(""));
  grant.hosts = Trim(hosts);
  if (grant.hosts.empty()) return node["hosts"].Error("is empty; leave it out for the whole fleet");
  if (grant.role != v1::ROLE_VIEWER) return node["hosts"].Error("only a viewer can be limited");
  RETURN_IF_ERROR(node["hosts"].Blame(Selector::Parse(grant.hosts).status()));
  return grant;
}

// Empty if `node` is absent.
absl::StatusOr<std::string> ReadNamedFile(const yaml::Node& node, const std::string& beside) {
  if (node.absent()) return "";
  ASSIGN_OR_RETURN(const std::string name, node.String());
  const absl::StatusOr<std::string> text =
      ReadFile(std::filesystem::path(beside).parent_path() / name);
  RETURN_IF_ERROR(node.Blame(text.status()));
  return std::string(Trim(WithoutByteOrderMark(*text)));
}

}  // namespace

absl::StatusOr<Settings> ReadSettings(const std::string& file) {
#ifdef SECATEUR_WITHOUT_CJOSE
  return Invalid("{}: single sign-on needs a secateur that was built with the library cjose", file);
#endif
  ASSIGN_OR_RETURN(const std::string text, ReadFile(file));
  ASSIGN_OR_RETURN(const yaml::Node root, yaml::Parse(text, file));
  RETURN_IF_ERROR(root.ExpectKeys({"issuer", "client_id", "client_secret_file", "ca_file", "scopes",
                                   "name_claim", "groups_claim", "lifetime", "roles"}));
  Settings settings;
  ASSIGN_OR_RETURN(settings.issuer, root["issuer"].String());
  if (!IsSafeUrl(settings.issuer)) return root["issuer"].Error("must be an https URL");
  ASSIGN_OR_RETURN(settings.client_id, root["client_id"].String());
  ASSIGN_OR_RETURN(settings.client_secret, ReadNamedFile(root["client_secret_file"], file));
  ASSIGN_OR_RETURN(settings.roots, ReadNamedFile(root["ca_file"], file));
  ASSIGN_OR_RETURN(settings.scopes, root["scopes"].Strings());
  ASSIGN_OR_RETURN(settings.name_claim, root["name_claim"].StringOr("email"));
  ASSIGN_OR_RETURN(settings.groups_claim, root["groups_claim"].StringOr("groups"));
  ASSIGN_OR_RETURN(const std::string span, root["lifetime"].StringOr("12h"));
  const absl::StatusOr<absl::Duration> lifetime = ledger::ParseSpan(span);
  RETURN_IF_ERROR(root["lifetime"].Blame(lifetime.status()));
  settings.lifetime = *lifetime;
  ASSIGN_OR_RETURN(const std::vector<yaml::Node> roles, root["roles"].Items());
  if (roles.empty()) return root["roles"].Error("give at least one group a role");
  for (const yaml::Node& role : roles) {
    ASSIGN_OR_RETURN(settings.grants.emplace_back(), ReadGrant(role));
  }
  return settings;
}

std::optional<Grant> GrantFor(std::span<const Grant> grants, std::span<const std::string> groups) {
  const auto rank = [](const Grant& grant) { return std::pair(grant.role, grant.hosts.empty()); };
  std::optional<Grant> best;
  for (const Grant& grant : grants) {
    const bool is_member = std::ranges::find(groups, grant.group) != groups.end();
    if (is_member && (!best || rank(grant) > rank(*best))) best = grant;
  }
  return best;
}

bool IsSafeUrl(std::string_view url) {
  const absl::StatusOr<http::Url> parsed = http::ParseUrl(url);
  return parsed.ok() && (parsed->tls || http::IsLoopback(parsed->address.host));
}

}  // namespace secateur::signon
