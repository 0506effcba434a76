#include "tests/simulation/operator.h"

#include <stdexcept>
#include <utility>

#include <fmt/format.h>

#include "common/base/status.h"
#include "secateur/v1/admin_lists.pb.h"
#include "secateur/v1/config.pb.h"
#include "secateur/v1/link.pb.h"
#include "secateur/v1/rollout.pb.h"
#include "server/admin/handlers.h"
#include "server/fleet/view.h"
#include "server/store/database.h"
#include "tests/simulation/shapes.h"
#include "tests/support/proto.h"

namespace secateur::simulation {
namespace {

void Must(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

}  // namespace

Operator::Operator(std::mt19937_64& random, size_t hosts, bool defers)
    : random_(random),
      defers_(defers),
      database_(server::OpenServerDatabase(folder_.path(), now_).value()),
      api_(*database_, settings_, [this] { return now_; }, [] {}) {
  server::AddHandlers(api_);
  // They never report.
  settings_.forget_hosts_after = absl::Hours(24 * 365 * 10);
  v1::Hello hello;
  hello.set_reads_history(true);
  Must(api_.Act("test", [&](server::Call& call) -> absl::Status {
    for (size_t i = 0; i < hosts; ++i) {
      const std::string name = fmt::format("host-{}", i);
      ASSIGN_OR_RETURN(hosts_.emplace_back(),
                       server::AddHost(call.db, {.id = name, .hostname = name},
                                       {.token = {{"side", i % 2 == 0 ? "a" : "b"}}}, now_));
      hosts_.back().hello = hello.SerializeAsString();
    }
    return absl::OkStatus();
  }));
}

template <typename Response, typename Request>
void Operator::Ask(const std::string& text) {
  const auto request = testing::FromText<Request>(text);
  Response response;
  Must(api_.Act("test", [&](server::Call& call) {
    return api_.MethodFor(request).handle(call, request, response);
  }));
}

std::string Operator::RandomFields(bool as_patch) {
  const auto field = [&](std::string_view name, size_t one_in) {
    // So that no two revisions are alike.
    std::string names = fmt::format("'{}{}'", name, random_());
    for (const std::string& tool : kListable) {
      if (OneIn(one_in)) names += fmt::format(", '{}'", tool);
    }
    if (name == "defer" && OneIn(2)) names += ", '*'";
    return fmt::format(fmt::runtime(as_patch ? " {} {{ names: [{}] }}" : " {}: [{}]"), name, names);
  };
  if (!defers_) return field("remove", as_patch ? 2 : 8);
  return field("remove", as_patch ? 6 : 20) + field("defer", 3) +
         (OneIn(2) ? " compact { schemas: '*' }" : " compact {}");
}

void Operator::SteerRollout() {
  ++rollout_steps_;
  if (!std::exchange(rolling_out_, !rolling_out_)) {
    Ask<v1::StartRolloutResponse, v1::StartRolloutRequest>(
        "patch { name: 'fleet' mode: MODE_ENFORCE" + RandomFields(true) +
        " } plan { steps: ['side=a:4h', '100%'] }");
  } else if (OneIn(2)) {
    Ask<v1::SteerRolloutResponse, v1::SteerRolloutRequest>(
        "rollout: 'fleet' action: ROLLOUT_ACTION_CANCEL");
  } else {
    Ask<v1::SteerRolloutResponse, v1::SteerRolloutRequest>(
        "rollout: 'fleet' action: ROLLOUT_ACTION_PROMOTE");
  }
}

void Operator::ChangeLists() {
  now_ += absl::Hours(24);
  if (std::exchange(halted_, false)) Ask<v1::SetHaltResponse, v1::SetHaltRequest>("");
  const bool is_first = ++changes_ <= 2;
  const std::string options = OneIn(8) ? " options { now: true }" : "";
  if (rolling_out_ || (!is_first && OneIn(5))) {
    SteerRollout();
  } else if (!is_first && OneIn(5)) {
    ++applies_;
    std::string lists;
    for (const char* name : {"fleet", "a", "b", "c", "d"}) {
      if (lists.empty() || !OneIn(3)) {
        lists += fmt::format(" lists {{ list {{ name: '{}' {} }} }}", name, RandomFields(false));
      }
    }
    Ask<v1::ApplyResponse, v1::ApplyRequest>("declaration { has_lists: true" + lists + " }" +
                                             options);
  } else if (!is_first && OneIn(5)) {
    Ask<v1::RollBackListResponse, v1::RollBackListRequest>("name: 'fleet'" + options);
  } else {
    Ask<v1::SetListResponse, v1::SetListRequest>(
        fmt::format("patch {{ name: 'fleet' mode: {} {} }}{}",
                    OneIn(6) ? "MODE_OBSERVE" : "MODE_ENFORCE", RandomFields(true), options));
  }
}

void Operator::Halt() {
  halted_ = true;
  Ask<v1::SetHaltResponse, v1::SetHaltRequest>("halt: HALT_OBSERVE");
}

std::vector<v1::Policy> Operator::Policies() {
  std::vector<v1::Policy> policies;
  Must(api_.Act("test", [&](server::Call& call) -> absl::Status {
    ASSIGN_OR_RETURN(server::FleetView view, server::FleetView::Load(call.db));
    RETURN_IF_ERROR(view.LoadHistory(call.db, now_));
    for (const server::Host& host : hosts_) {
      policies.push_back(view.DeliveryFor(host).config->policy());
    }
    return absl::OkStatus();
  }));
  return policies;
}

}  // namespace secateur::simulation
