#include "server/admin/label_handlers.h"

#include <map>
#include <set>

#include "common/base/text.h"
#include "secateur/v1/admin_hosts.pb.h"
#include "server/admin/host_finder.h"
#include "server/fleet/enrolment.h"
#include "server/lists/guard.h"
#include "server/store/waiting_labels.h"

namespace secateur::server {
namespace {

absl::StatusOr<Labels> Assigned(Labels labels, const v1::LabelAssignment& assignment) {
  for (const auto& [key, value] : assignment.labels()) {
    if (value.empty()) {
      labels.erase(key);
    } else {
      labels[key] = value;
    }
  }
  RETURN_IF_ERROR(Within("host " + Printable(assignment.host()), ValidateLabels(labels)));
  return labels;
}

absl::Status AuditLabels(Call& call, const std::string& host, const Labels& before,
                         const Labels& after) {
  const auto text = [](const Labels& labels) {
    return labels.empty() ? "none" : FormatLabels(labels);
  };
  return call.Audit("host.label", host, text(before) + " -> " + text(after));
}

// Carries out the assignments of one request.
class Labeller {
 public:
  Labeller(Call& call, const v1::LabelHostsRequest& request, v1::LabelHostsResponse& response)
      : call_(call), request_(request), response_(response), finder_(call) {}

  absl::Status Assign(const v1::LabelAssignment& assignment) {
    absl::StatusOr<Host> host = finder_.Find(assignment.host());
    if (absl::IsNotFound(host.status()) &&
        (request_.skip_unknown() || request_.wait_for_unknown())) {
      response_.add_unknown(assignment.host());
      return request_.skip_unknown() ? absl::OkStatus() : AssignAhead(assignment);
    }
    RETURN_IF_ERROR(host.status());
    RETURN_IF_ERROR(CheckOnlySpelling(host->name, assignment));
    ASSIGN_OR_RETURN(LabelSources sources, GetLabelSources(call_.db, *host));
    const Labels before = sources.assigned;
    ASSIGN_OR_RETURN(sources.assigned, Assigned(before, assignment));
    if (sources.assigned == before) return absl::OkStatus();
    Labels old_labels = host->labels;
    RETURN_IF_ERROR(SetLabels(call_.db, *host, sources, call_.now));
    ASSIGN_OR_RETURN(const int64_t change, call_.Change());
    RETURN_IF_ERROR(MarkHostChanged(call_.db, *host, change));
    relabelled_.push_back({*host, std::move(old_labels)});
    response_.set_changed(response_.changed() + 1);
    return AuditLabels(call_, host->name, before, sources.assigned);
  }

  const std::vector<Relabelling>& relabelled() const { return relabelled_; }

 private:
  absl::Status AssignAhead(const v1::LabelAssignment& assignment) {
    const std::string& name = assignment.host();
    if (name != PlainHostname(name) || name.starts_with('-')) {
      return Invalid(
          "there is no host `{}`, and none can join so: a name has letters, digits and -_.",
          Printable(name));
    }
    ASSIGN_OR_RETURN(WaitingLabels waiting, WaitingLabelsFor(call_.db, name));
    RETURN_IF_ERROR(CheckOnlySpelling(waiting.hostname, assignment));
    const Labels before = waiting.labels;
    ASSIGN_OR_RETURN(waiting.labels, Assigned(before, assignment));
    if (waiting.labels == before) return absl::OkStatus();
    RETURN_IF_ERROR(SetWaitingLabels(call_.db, waiting));
    return AuditLabels(call_, waiting.hostname, before, waiting.labels);
  }

  // Two spellings of one name may be meant for two machines, so neither silently wins.
  absl::Status CheckOnlySpelling(const std::string& host, const v1::LabelAssignment& assignment) {
    const v1::LabelAssignment& first = *first_for_.emplace(host, &assignment).first->second;
    const auto labels = [](const v1::LabelAssignment& each) {
      return Labels(each.labels().begin(), each.labels().end());
    };
    if (first.host() == assignment.host() || labels(first) == labels(assignment))
      return absl::OkStatus();
    return Invalid("{} and {} are both host {}, but have different labels", Printable(first.host()),
                   Printable(assignment.host()), host);
  }

  Call& call_;
  const v1::LabelHostsRequest& request_;
  v1::LabelHostsResponse& response_;
  HostFinder finder_;
  std::map<std::string, const v1::LabelAssignment*> first_for_;
  std::vector<Relabelling> relabelled_;
};

// Of the values that the request sets, those that the fleet now also has in another letter case.
absl::Status WarnOfLetterCase(Call& call, const v1::LabelHostsRequest& request,
                              v1::LabelHostsResponse& response) {
  std::map<std::string, std::set<std::string>> spellings;
  const auto term = [](const auto& label) {
    return label.first + "=" + QuotedLabelValue(label.second);
  };
  for (const v1::LabelAssignment& assignment : request.assignments()) {
    for (const auto& label : assignment.labels()) spellings.try_emplace(Lowercase(term(label)));
  }
  if (spellings.empty()) return absl::OkStatus();
  const auto note = [&](const Labels& labels) {
    for (const auto& label : labels) {
      const auto found = spellings.find(Lowercase(term(label)));
      if (found != spellings.end()) found->second.insert(term(label));
    }
  };
  ASSIGN_OR_RETURN(const std::vector<Host> hosts, call.PresentHosts());
  ASSIGN_OR_RETURN(const std::vector<WaitingLabels> waiting, AllWaitingLabels(call.db));
  for (const Host& host : hosts) note(host.labels);
  for (const WaitingLabels& each : waiting) note(each.labels);
  for (const auto& [lower, found] : spellings) {
    if (found.size() < 2) continue;
    response.add_warnings(Join(std::vector(found.begin(), found.end()), " and ") +
                          " differ only in letter case, and selectors and reports keep them apart");
  }
  return absl::OkStatus();
}

absl::StatusOr<v1::LabelHostsResponse> LabelHosts(Call& call,
                                                  const v1::LabelHostsRequest& request) {
  constexpr size_t kMostErrors = 20;
  v1::LabelHostsResponse response;
  Labeller labeller(call, request, response);
  absl::Status first_error;
  std::vector<std::string> errors;
  for (const v1::LabelAssignment& assignment : request.assignments()) {
    const absl::Status status = labeller.Assign(assignment);
    if (!absl::IsInvalidArgument(status) && !absl::IsNotFound(status)) RETURN_IF_ERROR(status);
    first_error.Update(status);
    if (!status.ok() && errors.size() < kMostErrors) errors.emplace_back(Message(status));
  }
  if (!first_error.ok()) return absl::Status(first_error.code(), Join(errors, "\n"));
  RETURN_IF_ERROR(WarnOfLetterCase(call, request, response));
  ASSIGN_OR_RETURN(const auto losses, WarnOfRelabelling(call, labeller.relabelled()));
  for (const std::string& loss : losses) response.add_warnings(loss);
  return response;
}

absl::StatusOr<v1::ListWaitingLabelsResponse> ListWaitingLabels(
    Call& call, const v1::ListWaitingLabelsRequest& /*request*/) {
  ASSIGN_OR_RETURN(const std::vector<WaitingLabels> all, AllWaitingLabels(call.db));
  v1::ListWaitingLabelsResponse response;
  for (const WaitingLabels& waiting : all) {
    v1::LabelAssignment& assignment = *response.add_assignments();
    assignment.set_host(waiting.hostname);
    assignment.mutable_labels()->insert(waiting.labels.begin(), waiting.labels.end());
  }
  return response;
}

absl::StatusOr<v1::ForgetHostResponse> ForgetHost(Call& call,
                                                  const v1::ForgetHostRequest& request) {
  v1::ForgetHostResponse response;
  const absl::StatusOr<Host> host = HostFinder(call).Find(request.host());
  if (absl::IsNotFound(host.status())) {
    ASSIGN_OR_RETURN(const WaitingLabels waiting,
                     WaitingLabelsFor(call.db, PlainHostname(request.host())));
    if (waiting.labels.empty()) return host.status();
    RETURN_IF_ERROR(SetWaitingLabels(call.db, {.hostname = waiting.hostname}));
    response.set_name(waiting.hostname);
    response.set_never_joined(true);
  } else {
    RETURN_IF_ERROR(host.status());
    if (host->IsConnected(call.now)) {
      return absl::FailedPreconditionError(fmt::format(
          "host {} is connected; to shut it out, use `secateur agents revoke`", host->name));
    }
    RETURN_IF_ERROR(MarkForgotten(call.db, *host, call.now));
    response.set_name(host->name);
  }
  RETURN_IF_ERROR(call.Audit("host.forget", response.name(), ""));
  return response;
}

}  // namespace

void AddLabelHandlers(Api& api) {
  api.Writes(v1::ROLE_OPERATOR, LabelHosts);
  api.Reads(v1::ROLE_VIEWER, ListWaitingLabels);
  api.Writes(v1::ROLE_OPERATOR, ForgetHost);
}

}  // namespace secateur::server
