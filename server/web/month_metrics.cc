#include "server/web/month_metrics.h"

#include <algorithm>
#include <string>
#include <vector>

#include "common/ledger/counts.h"
#include "common/ledger/groups.h"
#include "secateur/v1/admin_usage.pb.h"
#include "server/admin/api.h"

namespace secateur::server {
namespace {

using ledger::GroupBy;
using ledger::Grouping;

// For each grouping. The rest, which spend least, are summed as one more.
constexpr int kMaxSeries = 200;

absl::StatusOr<std::vector<Grouping>> ChooseGroupings(std::string_view groups) {
  ASSIGN_OR_RETURN(std::vector<Grouping> chosen, ledger::ParseGroupings(groups));
  std::erase(chosen, Grouping{GroupBy::kLever});
  const auto named = std::ranges::count_if(chosen, [](const Grouping& grouping) {
    return grouping.by == GroupBy::kLabel || grouping.by == GroupBy::kCaller;
  });
  if (named > 1 ||
      named + std::ranges::count(chosen, Grouping{GroupBy::kList}) < std::ssize(chosen)) {
    return Invalid("group: metrics can be by list, and by one label:KEY or caller:NAME");
  }
  chosen.push_back({GroupBy::kLever});
  return chosen;
}

}  // namespace

absl::Status AddMonthMetrics(const Api& api, std::string_view token, std::string_view groups,
                             std::string_view zone, metrics::Exposition& page) {
  ASSIGN_OR_RETURN(const std::vector<Grouping> groupings, ChooseGroupings(groups));
  metrics::Exposition::LabelledSeries spend;
  metrics::Exposition::LabelledSeries net;
  for (const Grouping& grouping : groupings) {
    v1::GetUsageRequest request;
    request.mutable_query()->set_window("month");
    request.mutable_query()->set_tz(std::string(zone));
    request.mutable_query()->set_group(ledger::FormatGroupings({&grouping, 1}));
    ASSIGN_OR_RETURN(const auto usage, api.Invoke<v1::GetUsageResponse>(token, request));
    int rank = 0;
    for (const v1::Counts& row : usage.answer().groups()) {
      const metrics::Exposition::Labels labels = {
          {"group", request.query().group()},
          {"value", rank++ < kMaxSeries ? row.group() : "(other)"}};
      spend[labels] = ledger::SaturatingAdd(spend[labels], row.cost_micros());
      net[labels] = ledger::SaturatingAdd(net[labels], row.net_micros());
    }
  }
  page.DollarGauges("fleet_month_spend", "Spend in this calendar month. Sum within one group only.",
                    spend);
  page.DollarGauges("fleet_month_net_saved", "Net savings in this calendar month.", net);
  return absl::OkStatus();
}

}  // namespace secateur::server
