#include "server/tools/guard.h"

#include <algorithm>
#include <map>
#include <set>

#include "common/base/numbers.h"
#include "common/base/status.h"
#include "common/base/text.h"
#include "common/rules/lists.h"
#include "server/advice/reported_name.h"
#include "server/ledger/evidence.h"
#include "server/store/lists.h"

namespace secateur::tools {
namespace {

constexpr int kGuardedDays = 30;
constexpr size_t kNamed = 5;

struct HostLists {
  std::string name;
  Lists before;
  Lists after;
  // By client and tool.
  std::map<std::pair<std::string, std::string>, int64_t> calls;
};

struct Use {
  int64_t calls = 0;
  std::set<std::string> hosts;
};

// Whether the change could cost any host this tool, whatever its other lists are.
bool MayRemove(const v1::ToolList& before, const v1::ToolList& after, const v1::ToolRow& row) {
  const auto removes = [&](const v1::ToolList& list) {
    return Removes(list, row.client(), row.tool());
  };
  const auto keeps = [&](const v1::ToolList& list) {
    return KeptBy({&list}, row.client(), row.tool()) != nullptr;
  };
  const bool same_hosts = before.hosts() == after.hosts();
  return (removes(after) && !(same_hosts && removes(before))) ||
         (keeps(before) && !(same_hosts && keeps(after)));
}

std::string Describe(const std::map<std::string, Use>& uses) {
  std::vector<std::string> tools;
  for (const auto& [tool, use] : uses) {
    if (tools.size() == kNamed) {
      tools.push_back(fmt::format("and {} more tools", uses.size() - kNamed));
      break;
    }
    const size_t others = use.hosts.size() - 1;
    tools.push_back(fmt::format(
        "{} ({} on {}{})", tool, use.calls == 1 ? "once" : fmt::format("{} times", use.calls),
        *use.hosts.begin(), others == 0 ? "" : fmt::format(" and {} more", others)));
  }
  return Printable(Join(tools));
}

}  // namespace

absl::Status GuardCalledTools(server::Call& call, const v1::ToolList& before,
                              const v1::ToolList& after) {
  if ((after.remove().empty() || rules::IsObserved(after)) && before.keep().empty()) {
    return absl::OkStatus();
  }
  const std::string& name = after.name().empty() ? before.name() : after.name();
  ASSIGN_OR_RETURN(const auto in_force, server::ListsInForce(call.db));
  // Hosts that have left count too: the next CI runner will do what the last one did.
  const absl::Time since = call.now - absl::Hours(24 * kGuardedDays);
  ASSIGN_OR_RETURN(const std::set<int64_t> callers,
                   server::HostsThatCalled(call.db, since, [&](const v1::ToolRow& called) {
                     return MayRemove(before, after, called);
                   }));
  if (callers.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(auto hosts, server::HostsSeenSince(call.db, since));
  std::erase_if(hosts, [&](const server::Host& host) { return !callers.contains(host.number); });
  std::map<int64_t, HostLists> touched;
  const auto assign = [&](const v1::ToolList& list) -> absl::Status {
    ASSIGN_OR_RETURN(const Selector selector, Selector::Parse(list.hosts()));
    const bool edited = &list == &before || &list == &after;
    for (const server::Host& host : hosts) {
      if (!selector.Matches(host.labels) || !(edited || touched.contains(host.number))) continue;
      HostLists& lists = touched[host.number];
      lists.name = host.name;
      if (&list != &after) lists.before.push_back(&list);
      if (&list != &before) lists.after.push_back(&list);
    }
    return absl::OkStatus();
  };
  if (!before.name().empty()) RETURN_IF_ERROR(assign(before));
  if (!after.name().empty()) RETURN_IF_ERROR(assign(after));
  for (const v1::ListRevision& other : in_force) {
    if (other.list().name() != name) RETURN_IF_ERROR(assign(other.list()));
  }
  if (touched.empty()) return absl::OkStatus();

  RETURN_IF_ERROR(server::VisitToolRows(
      call.db, since, [&](int64_t host) { return touched.contains(host); },
      [&](int64_t host, const v1::ToolRow& row) {
        if (row.calls() > 0) touched[host].calls[{row.client(), row.tool()}] += row.calls();
      }));
  std::map<std::string, Use> uses;
  for (const auto& [number, host] : touched) {
    for (const auto& [key, calls] : host.calls) {
      const auto& [client, tool] = key;
      if (RemovedBy(host.after, client, tool) == nullptr ||
          RemovedBy(host.before, client, tool) != nullptr) {
        continue;
      }
      uses[tool].calls += calls;
      uses[tool].hosts.insert(host.name);
    }
  }
  if (uses.empty()) return absl::OkStatus();
  return absl::FailedPreconditionError(
      fmt::format("list {} would remove what its hosts called in the last {} days: {}. Keep those "
                  "tools, leave those hosts out, or add --force",
                  name, kGuardedDays, Describe(uses)));
}

}  // namespace secateur::tools
