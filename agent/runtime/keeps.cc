#include "agent/runtime/keeps.h"

#include <algorithm>

#include "common/base/status.h"
#include "common/base/text.h"
#include "common/protos/protojson.h"
#include "common/protos/schema.h"
#include "common/rules/fields.h"
#include "common/rules/overrides.h"
#include "common/system/files.h"

namespace secateur::agent {
namespace {

// All of them must fit into a heartbeat.
constexpr size_t kMostKeeps = 64;

std::string PathIn(const std::string& data_folder) { return data_folder + "/keeps.json"; }

}  // namespace

std::vector<v1::Keep> ReadKeeps(const std::string& data_folder, absl::Time now) {
  const absl::StatusOr<std::string> text = ReadFile(PathIn(data_folder));
  v1::HostOverrides stored;
  if (!text.ok() || !FromJson(*text, stored).ok()) return {};
  std::vector<v1::Keep> keeps;
  for (const v1::Keep& keep : stored.keeps()) {
    if (!keep.has_end_time() || rpc::ToTime(keep.end_time()) > now) keeps.push_back(keep);
  }
  return keeps;
}

absl::Status SetKeep(const std::string& data_folder, const std::string& tool, absl::Duration span,
                     absl::Time now) {
  std::vector<v1::Keep> keeps = ReadKeeps(data_folder, now);
  const bool had = std::erase_if(keeps, [&](const auto& keep) { return keep.tool() == tool; }) > 0;
  if (span > absl::ZeroDuration()) {
    v1::Keep& keep = keeps.emplace_back();
    keep.set_tool(tool);
    if (span != absl::InfiniteDuration()) {
      keep.mutable_end_time()->set_seconds(absl::ToUnixSeconds(now + span));
    }
  } else if (!had) {
    return absl::NotFoundError(fmt::format("this host does not keep {}", Printable(tool)));
  }
  if (keeps.size() > kMostKeeps) {
    return Invalid(
        "`secateur keep` holds at most {} tools; put more under `keep` in the host's file",
        kMostKeeps);
  }
  RETURN_IF_ERROR(rules::Validate(ListOfKeeps(keeps)));
  std::ranges::sort(keeps, {}, &v1::Keep::tool);
  v1::HostOverrides stored;
  stored.mutable_keeps()->Add(keeps.begin(), keeps.end());
  return WriteFile(PathIn(data_folder), ToJson(stored) + "\n");
}

v1::ToolList ListOfKeeps(const std::vector<v1::Keep>& keeps) {
  v1::ToolList list;
  list.set_name(std::string(rules::kKeepsList));
  for (const v1::Keep& keep : keeps) list.add_keep(keep.tool());
  return list;
}

}  // namespace secateur::agent
