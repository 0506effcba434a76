#include "server/web/metrics.h"

#include "common/http/exposition.h"
#include "common/ledger/answer.h"
#include "secateur/v1/admin_hosts.pb.h"
#include "secateur/v1/admin_lists.pb.h"
#include "secateur/v1/admin_usage.pb.h"
#include "server/admin/api.h"
#include "server/fleet/hub.h"
#include "server/web/month_metrics.h"

namespace secateur::server {
namespace {

using metrics::Exposition;

void AddHosts(const v1::SummarizeHostsResponse& hosts, Exposition& page) {
  page.Gauge("fleet_connected_hosts", "Hosts with a stream open.", hosts.connected());
  page.Gauge("fleet_away_hosts", "Hosts that are not connected, and are expected back.",
             hosts.away());
  page.Gauge("fleet_drifted_hosts", "Connected hosts that do not run their wanted config.",
             hosts.drifted());
  page.Gauge("fleet_failing_hosts", "Hosts with an error.", hosts.with_errors());
  page.Gauge("fleet_backlog_batches", "Batches that hosts have yet to deliver.", hosts.backlog());
  page.Gauge(
      "fleet_bound_conversations",
      "Running conversations that must keep their current tools, or lose their earlier reasoning.",
      hosts.bound_conversations());
}

// A correction may be negative, and Prometheus takes a counter that falls for a reset.
const v1::Counts& AsBooked(const v1::UsageAnswer& by_correction) {
  for (const v1::Counts& row : by_correction.groups()) {
    if (row.group() == ledger::kNoGroup) return row;
  }
  return v1::Counts::default_instance();
}

void AddLedger(const v1::Counts& totals, Exposition& page) {
  page.Count("fleet_requests", "Requests in the ledger.", totals.requests());
  page.Count("fleet_errors", "Requests that failed.", totals.errors());
  page.Count("fleet_pruned_requests", "Requests that a list changed.", totals.pruned_requests());
  page.Count("fleet_unpriced_requests", "Requests that lacked a rate.", totals.unpriced_requests());
  page.Count("fleet_unmetered_requests", "Requests whose answer held no usage.",
             totals.unmetered_requests());
  page.Count("fleet_subscription_requests", "Requests on a flat-fee login, in no dollars.",
             totals.subscription_requests());
  page.Dollars("fleet_spend", "Spend. No saving changes it.", totals.cost_micros());
  page.Dollars(
      "fleet_avoided",
      "Estimated gross saving: the cost of what was cut, and of the cache misses prevented.",
      totals.avoided_micros());
  page.Dollars("fleet_rewarm", "What it cost to rebuild caches because tools were cut.",
               totals.rewarm_micros());
  page.Dollars("fleet_overhead", "What deferring tools and adding cache markers cost.",
               totals.overhead_micros());
  page.Dollars("fleet_keep_warm",
               "What the requests that keep caches warm cost. It is part of the spend.",
               totals.keep_warm_micros());
  page.Dollars("fleet_waste", "What avoidable cache misses cost, beyond the price of a cache hit.",
               totals.waste_micros());
  page.Dollars("fleet_projected_overhead", "What lists in observe mode would have cost.",
               totals.projected_overhead_micros());
  page.Dollars("fleet_projected", "What lists in observe mode would have saved, gross.",
               totals.projected_micros());
}

void AddServer(const HubCounters& counters, Exposition& page) {
  page.Gauge("server_streams", "Agents' streams on this server.", counters.streams);
  page.Count("server_batches", "Batches stored.", counters.batches);
  page.Count("server_duplicate_batches",
             "Batches that an agent sent twice, and that were counted once.",
             counters.duplicate_batches);
  page.Count("server_ledger_rows", "Ledger rows stored.", counters.rows);
  page.Count("server_configs_sent", "Configs sent to agents.", counters.configs_sent);
  page.Count("server_database_failures", "Transactions for agents that failed.",
             counters.database_failures);
}

}  // namespace

absl::StatusOr<http::Response> ServeMetrics(const Api& api, const HubCounters& counters,
                                            std::string_view token, const http::Parameters& query) {
  const auto parameter = [&](std::string_view name) {
    const auto found = query.find(name);
    return found == query.end() ? std::string() : found->second;
  };
  v1::GetUsageRequest all_time;
  all_time.mutable_query()->set_from("1970-01-01");
  all_time.mutable_query()->set_group("correction");
  ASSIGN_OR_RETURN(const auto usage, api.Invoke<v1::GetUsageResponse>(token, all_time));
  ASSIGN_OR_RETURN(const auto hosts,
                   api.Invoke<v1::SummarizeHostsResponse>(token, v1::SummarizeHostsRequest()));
  ASSIGN_OR_RETURN(const auto lists,
                   api.Invoke<v1::ListListsResponse>(token, v1::ListListsRequest()));
  Exposition page("secateur_");
  AddHosts(hosts, page);
  page.Gauge("fleet_lists", "Lists in force.", lists.lists_size());
  page.Gauge("fleet_halted", "1 while the fleet is halted.",
             lists.halt() == v1::HALT_UNSPECIFIED ? 0 : 1);
  AddLedger(AsBooked(usage.answer()), page);
  RETURN_IF_ERROR(AddMonthMetrics(api, token, parameter("group"), parameter("tz"), page));
  AddServer(counters, page);
  return http::Response{.headers = {{"Content-Type", "text/plain; version=0.0.4; charset=utf-8"}},
                        .body = page.Text()};
}

}  // namespace secateur::server
