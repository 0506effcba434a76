#include "agent/hostfile/company_proxy.h"

#include <algorithm>

#include "common/base/status.h"
#include "common/base/text.h"

namespace secateur::agent {
namespace {

absl::StatusOr<std::optional<http::Url>> ReadUrl(const yaml::Node& node) {
  if (node.absent()) return std::optional<http::Url>();
  ASSIGN_OR_RETURN(const std::string text, node.String());
  absl::StatusOr<http::Url> url = http::ParseProxyUrl(text);
  RETURN_IF_ERROR(node.Blame(url.status()));
  return std::optional(*std::move(url));
}

}  // namespace

absl::StatusOr<CompanyProxy> ReadCompanyProxy(const yaml::Node& node) {
  RETURN_IF_ERROR(node.ExpectKeys({"https", "http", "no_proxy", "ca_file"}));
  CompanyProxy proxy;
  ASSIGN_OR_RETURN(proxy.https, ReadUrl(node["https"]));
  ASSIGN_OR_RETURN(proxy.http, ReadUrl(node["http"]));
  ASSIGN_OR_RETURN(const std::vector<std::string> entries, node["no_proxy"].Strings());
  std::string no_proxy = Join(entries, ",");
  std::ranges::replace(no_proxy, ' ', ',');
  proxy.no_proxy = SplitList(no_proxy);
  ASSIGN_OR_RETURN(proxy.ca_file, node["ca_file"].StringOr(""));
  return proxy;
}

}  // namespace secateur::agent
