#include "server/admin/limited_viewer.h"

#include <algorithm>

#include "common/base/text.h"
#include "common/ledger/groups.h"
#include "common/rules/selector.h"
#include "secateur/v1/admin_hosts.pb.h"
#include "secateur/v1/admin_usage.pb.h"
#include "secateur/v1/tools.pb.h"
#include "server/ledger/names_in_use.h"

namespace secateur::server {
namespace {

using Message = Api::Message;

// Every term of a selector must hold, so the asker's own can only narrow the limit. Each is parsed
// alone, so that neither can change how the other is read.
absl::Status Narrow(const std::string& limit, std::string& asked) {
  RETURN_IF_ERROR(Selector::Parse(asked).status());
  asked = Trim(asked).empty() ? limit : limit + "," + asked;
  return absl::OkStatus();
}

// A name that only others use is refused as one that nobody does, and no hint has theirs.
absl::Status Narrow(const std::string& limit, const NamesInUse& names, v1::UsageQuery& query) {
  ASSIGN_OR_RETURN(const auto groupings, ledger::ParseGroupings(query.group()));
  for (const ledger::Grouping& grouping : groupings) {
    if (grouping.by == ledger::GroupBy::kLabel) {
      RETURN_IF_ERROR(ledger::ExpectKnown(grouping, names.label_keys));
    } else if (grouping.by == ledger::GroupBy::kCaller) {
      RETURN_IF_ERROR(ledger::ExpectKnown(grouping, names.caller_names));
    }
  }
  return Narrow(limit, *query.mutable_hosts());
}

void TrimNames(const NamesInUse& names, v1::UsageAnswer& answer) {
  answer.mutable_caller_names()->Assign(names.caller_names.begin(), names.caller_names.end());
  // A host that has moved to another team has that team's labels now.
  auto& keys = *answer.mutable_label_keys();
  const auto is_foreign = [&](const std::string& key) {
    return !std::ranges::binary_search(names.label_keys, key);
  };
  keys.erase(std::remove_if(keys.begin(), keys.end(), is_foreign), keys.end());
}

// The host that it was cloned from may be another team's.
void TrimHost(v1::Host& host) { host.clear_cloned_from(); }

// One call of a limited viewer.
struct Limited {
  const Api::Method& method;
  Call& call;
  Message& response;

  absl::Status Serve(const Message& request) const {
    return method.handle(call, request, response);
  }

  template <typename Request>
  absl::Status ServeNarrowed(Request request) const {
    RETURN_IF_ERROR(Narrow(call.hosts, *request.mutable_hosts()));
    return Serve(request);
  }

  absl::Status GetUsage(v1::GetUsageRequest request) const {
    ASSIGN_OR_RETURN(const Selector limit, Selector::Parse(call.hosts));
    ASSIGN_OR_RETURN(const NamesInUse names, NamesInUseBy(call.db, limit));
    RETURN_IF_ERROR(Narrow(call.hosts, names, *request.mutable_query()));
    for (v1::UsageQuery& query : *request.mutable_more_queries()) {
      RETURN_IF_ERROR(Narrow(call.hosts, names, query));
    }
    RETURN_IF_ERROR(Serve(request));
    auto& usage = dynamic_cast<v1::GetUsageResponse&>(response);
    TrimNames(names, *usage.mutable_answer());
    for (v1::UsageAnswer& answer : *usage.mutable_more_answers()) TrimNames(names, answer);
    return absl::OkStatus();
  }

  absl::Status ListTools(v1::ListToolsRequest request) const {
    // A list would bring its own selector.
    request.clear_list();
    return ServeNarrowed(request);
  }

  absl::Status ListHosts(const v1::ListHostsRequest& request) const {
    RETURN_IF_ERROR(ServeNarrowed(request));
    std::ranges::for_each(*dynamic_cast<v1::ListHostsResponse&>(response).mutable_hosts(),
                          TrimHost);
    return absl::OkStatus();
  }

  // The answer is the same for a host that is not hers as for one that does not exist.
  absl::Status GetHost(const v1::GetHostRequest& request) const {
    ASSIGN_OR_RETURN(const Selector limit, Selector::Parse(call.hosts));
    ASSIGN_OR_RETURN(const std::optional<Host> host, FindHost(call.db, request.host()));
    if (!host || !limit.Matches(host->labels)) {
      return absl::NotFoundError(fmt::format("there is no such host among {}", call.hosts));
    }
    RETURN_IF_ERROR(Serve(request));
    auto& answer = dynamic_cast<v1::GetHostResponse&>(response);
    TrimHost(*answer.mutable_host());
    // Why another list does not apply would name the hosts that it is for.
    auto& lists = *answer.mutable_lists();
    lists.erase(std::remove_if(lists.begin(), lists.end(),
                               [](const v1::ListVerdict& list) { return !list.applies(); }),
                lists.end());
    // So may the selector of one that does.
    for (v1::ListVerdict& list : lists) list.set_reason("it applies to this host");
    return absl::OkStatus();
  }
};

}  // namespace

absl::Status ServeLimitedViewer(const Api::Method& method, Call& call, const Message& request,
                                Message& response) {
  const Limited limited{method, call, response};
  const std::string_view name = method.descriptor->name();
  if (name == "GetCaller" || name == "SignOut") return limited.Serve(request);
  if (const auto* asked = dynamic_cast<const v1::GetUsageRequest*>(&request)) {
    return limited.GetUsage(*asked);
  }
  if (const auto* asked = dynamic_cast<const v1::ListToolsRequest*>(&request)) {
    return limited.ListTools(*asked);
  }
  if (const auto* asked = dynamic_cast<const v1::ListHostsRequest*>(&request)) {
    return limited.ListHosts(*asked);
  }
  if (const auto* asked = dynamic_cast<const v1::GetHostRequest*>(&request)) {
    return limited.GetHost(*asked);
  }
  return absl::PermissionDeniedError(fmt::format(
      "{} covers the whole fleet, and {} may see only {}", name, call.actor, call.hosts));
}

}  // namespace secateur::server
