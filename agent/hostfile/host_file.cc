#include "agent/hostfile/host_file.h"

#include "agent/hostfile/callers.h"
#include "common/base/status.h"
#include "common/http/message/url.h"
#include "common/pricing/overrides.h"
#include "common/rules/list_yaml.h"

namespace secateur::agent {
namespace {

absl::StatusOr<std::string> PluginName(const yaml::Node& plugin) {
  if (plugin.is_scalar()) return plugin.String();
  RETURN_IF_ERROR(plugin.ExpectKeys({"name", "on_error", "config"}));
  return plugin["name"].String();
}

absl::Status ReadPrunePlugin(const yaml::Node& root, const yaml::Node& plugin, HostFile& host) {
  ASSIGN_OR_RETURN(const std::string policy, plugin["on_error"].Choice({"enforce", "observe"}));
  host.observe = policy == "observe";
  RETURN_IF_ERROR(plugin["config"].ExpectKeys(rules::ListFieldKeys()));
  for (const std::string& key : rules::ListFieldKeys()) {
    if (root.Has(key) && plugin["config"].Has(key)) {
      return plugin["config"][key].Error(
          fmt::format("the file has `{}` on line {} too; merge the two", key, root[key].line()));
    }
  }
  return rules::ReadListFields(plugin["config"], host.list);
}

absl::StatusOr<HostUpstream> ReadUpstream(const yaml::Entry& entry) {
  const yaml::Node& node = entry.value;
  if (!node.is_scalar())
    RETURN_IF_ERROR(node.ExpectKeys({"url", "billing", "credential_process", "defer"}));
  HostUpstream upstream{.name = entry.key};
  ASSIGN_OR_RETURN(upstream.credential_process, node["credential_process"].StringOr(""));
  if (!node["billing"].absent()) {
    ASSIGN_OR_RETURN(const std::string billing,
                     node["billing"].Choice({"metered", "subscription"}));
    upstream.subscription = billing == "subscription";
  }
  if (!node["defer"].absent()) {
    ASSIGN_OR_RETURN(upstream.defers, node["defer"].BoolOr(false));
  }
  if (!node.Has("url") && (upstream.subscription || upstream.defers)) return upstream;
  const yaml::Node url = node.is_scalar() ? node : node["url"];
  ASSIGN_OR_RETURN(upstream.url, url.String());
  RETURN_IF_ERROR(url.Blame(http::ParseUrl(upstream.url).status()));
  return upstream;
}

}  // namespace

absl::StatusOr<std::optional<yaml::Node>> FindPrunePlugin(const yaml::Node& root) {
  RETURN_IF_ERROR(root["pipeline"].ExpectKeys({"outbound"}));
  const yaml::Node outbound = root["pipeline"]["outbound"];
  RETURN_IF_ERROR(outbound.ExpectKeys({"plugins"}));
  ASSIGN_OR_RETURN(const std::vector<yaml::Node> plugins, outbound["plugins"].Items());
  std::optional<yaml::Node> prune;
  bool parses_inference = false;
  for (const yaml::Node& plugin : plugins) {
    ASSIGN_OR_RETURN(const std::string name, PluginName(plugin));
    if (name == "tool-prune") {
      if (prune) return plugin.Error("tool-prune is listed twice; merge the two entries");
      if (!parses_inference) {
        return plugin.Error("tool-prune needs inference-parser earlier in the list");
      }
      prune = plugin;
    } else if (name == "inference-parser" || name == "mcp-parser") {
      if (prune) {
        return plugin.Error(
            fmt::format("{} reads the request body, so it must come before tool-prune", name));
      }
      if (!plugin["config"].Entries().value_or(std::vector<yaml::Entry>()).empty() ||
          plugin.Has("on_error")) {
        return plugin.Error(fmt::format("{} has no settings; they belong to tool-prune", name));
      }
      parses_inference |= name == "inference-parser";
    } else {
      return plugin.Error(fmt::format(
          "unknown plugin `{}`; there are inference-parser, mcp-parser and tool-prune", name));
    }
  }
  return prune;
}

absl::StatusOr<HostFile> ParseHostFile(std::string_view text, std::string_view file) {
  ASSIGN_OR_RETURN(const yaml::Node root, yaml::Parse(text, file));
  RETURN_IF_ERROR(root.ExpectKeys(rules::ListFieldKeys(
      {"callers", "keep_warm", "mode", "pipeline", "pricing", "proxy", "upstreams"})));
  HostFile host;
  host.list.set_name("local");
  RETURN_IF_ERROR(rules::ReadListFields(root, host.list));
  ASSIGN_OR_RETURN(const std::string mode, root["mode"].Choice({"enforce", "observe"}));
  if (mode == "observe") host.list.set_mode(v1::MODE_OBSERVE);
  ASSIGN_OR_RETURN(const std::optional<yaml::Node> plugin, FindPrunePlugin(root));
  if (plugin) RETURN_IF_ERROR(ReadPrunePlugin(root, *plugin, host));
  ASSIGN_OR_RETURN(host.callers, ParseCallers(root["callers"]));
  ASSIGN_OR_RETURN(host.pricing, pricing::ParseOverrides(root["pricing"]));
  ASSIGN_OR_RETURN(host.keep_warm, ReadKeepWarm(root["keep_warm"]));
  ASSIGN_OR_RETURN(host.proxy, ReadCompanyProxy(root["proxy"]));
  ASSIGN_OR_RETURN(const std::vector<yaml::Entry> upstreams, root["upstreams"].Entries());
  for (const yaml::Entry& entry : upstreams) {
    ASSIGN_OR_RETURN(HostUpstream upstream, ReadUpstream(entry));
    host.upstreams.push_back(std::move(upstream));
  }
  return host;
}

}  // namespace secateur::agent
