#include "agent/hostfile/patch.h"

#include <algorithm>

#include "agent/hostfile/host_file.h"
#include "common/base/status.h"
#include "common/base/text.h"
#include "common/http/message/url.h"
#include "common/yaml/patch.h"
#include "common/yaml/writer.h"

namespace secateur::agent {
namespace {

bool MeanTheSame(HostFile a, HostFile b) {
  for (HostFile* host : {&a, &b}) {
    std::sort(host->list.mutable_remove()->begin(), host->list.mutable_remove()->end());
    std::ranges::sort(host->upstreams, {}, &HostUpstream::name);
  }
  return a.list.SerializeAsString() == b.list.SerializeAsString() && a.observe == b.observe &&
         a.pricing.SerializeAsString() == b.pricing.SerializeAsString() &&
         a.upstreams == b.upstreams;
}

absl::StatusOr<std::string> Checked(std::string patched, std::string_view file,
                                    const HostFile& wanted, std::string_view by_hand) {
  const absl::StatusOr<HostFile> result = ParseHostFile(patched, file);
  if (result.ok() && MeanTheSame(*result, wanted)) return patched;
  return absl::FailedPreconditionError(
      fmt::format("{}: left as it is, because a file with anchors, tags or UTF-16 cannot be "
                  "changed in place. Set this yourself: {}",
                  file, by_hand));
}

absl::StatusOr<std::string> PatchRemoveList(std::string_view text, const yaml::Node& root,
                                            const std::vector<std::string>& remove) {
  if (root.Has("remove")) return yaml::PatchStrings(text, root, "remove", remove);
  if (!root.Has("pipeline")) return yaml::AppendLines(text, PipelineYaml(remove));
  ASSIGN_OR_RETURN(const std::optional<yaml::Node> plugin, FindPrunePlugin(root));
  if (!plugin) {
    return root["pipeline"].Error(
        "has no tool-prune entry; add `- tool-prune` to outbound.plugins, after inference-parser");
  }
  const std::string config = fmt::format("{{remove: {}}}", yaml::FlowList(remove));
  if (plugin->is_scalar()) {
    return yaml::PatchScalar(text, *plugin,
                             fmt::format("{{name: tool-prune, config: {}}}", config));
  }
  if ((*plugin)["config"].absent()) return yaml::PatchValue(text, *plugin, "config", config);
  return yaml::PatchStrings(text, (*plugin)["config"], "remove", remove);
}

// Sets `key` in the map that is called `section` at the top level.
std::string PatchEntry(std::string_view text, const yaml::Node& root, const std::string& section,
                       const std::string& key, const std::string& value) {
  const std::string pair = fmt::format("{}: {}", yaml::Quote(key), yaml::Quote(value));
  if (!root.Has(section) && !root.is_flow()) {
    return yaml::AppendLines(text, fmt::format("{}:\n  {}\n", section, pair));
  }
  if (root[section].absent()) return yaml::PatchValue(text, root, section, "{" + pair + "}");
  return yaml::PatchValue(text, root[section], key, yaml::Quote(value));
}

std::string PatchUpstream(std::string_view text, const yaml::Node& root, const std::string& name,
                          const std::string& url) {
  const yaml::Node upstream = root["upstreams"][name];
  return upstream.is_map() ? yaml::PatchValue(text, upstream, "url", yaml::Quote(url))
                           : PatchEntry(text, root, "upstreams", name, url);
}

}  // namespace

absl::StatusOr<std::string> WithRemoveList(std::string_view text, std::string_view file,
                                           const std::vector<std::string>& remove) {
  ASSIGN_OR_RETURN(const HostFile before, ParseHostFile(text, file));
  HostFile wanted = before;
  wanted.list.mutable_remove()->Assign(remove.begin(), remove.end());
  if (MeanTheSame(before, wanted)) return std::string(text);
  ASSIGN_OR_RETURN(const yaml::Node root, yaml::Parse(text, file));
  ASSIGN_OR_RETURN(std::string patched, PatchRemoveList(text, root, remove));
  return Checked(std::move(patched), file, wanted, "remove: " + yaml::FlowList(remove));
}

absl::StatusOr<std::string> WithUpstream(std::string_view text, std::string_view file,
                                         const std::string& name, const std::string& url) {
  RETURN_IF_ERROR(http::ParseUrl(url).status());
  ASSIGN_OR_RETURN(HostFile wanted, ParseHostFile(text, file));
  const auto existing = std::ranges::find(wanted.upstreams, name, &HostUpstream::name);
  if (existing == wanted.upstreams.end()) {
    wanted.upstreams.push_back({name, url});
  } else if (std::exchange(existing->url, url) == url) {
    return std::string(text);
  }
  ASSIGN_OR_RETURN(const yaml::Node root, yaml::Parse(text, file));
  return Checked(PatchUpstream(text, root, name, url), file, wanted,
                 fmt::format("upstreams: {{{}: {}}}", name, url));
}

absl::StatusOr<std::string> WithProxy(std::string_view text, std::string_view file,
                                      const std::map<std::string, std::string>& settings) {
  ASSIGN_OR_RETURN(const HostFile wanted, ParseHostFile(text, file));
  std::string patched(text);
  for (const auto& [key, value] : settings) {
    ASSIGN_OR_RETURN(const yaml::Node root, yaml::Parse(patched, file));
    std::string changed = root["proxy"][key].is_list()
                              ? yaml::PatchStrings(patched, root["proxy"], key, SplitList(value))
                              : PatchEntry(patched, root, "proxy", key, value);
    // The value stays out of the message, since a proxy's URL may hold a password.
    ASSIGN_OR_RETURN(patched, Checked(std::move(changed), file, wanted, "proxy." + key));
  }
  return patched;
}

std::string PipelineYaml(const std::vector<std::string>& remove) {
  return fmt::format(R"(pipeline:
  outbound:
    plugins:
      - inference-parser
      - name: tool-prune
        config:
          remove: {}
)",
                     yaml::FlowList(remove));
}

}  // namespace secateur::agent
