#include "server/web/metrics.h"

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include "secateur/v1/admin_hosts.pb.h"
#include "secateur/v1/admin_lists.pb.h"
#include "secateur/v1/admin_usage.pb.h"
#include "server/admin/api.h"
#include "server/fleet/hub.h"

namespace secateur::server {
namespace {

class Page {
 public:
  void Gauge(const char* name, const char* help, int64_t value) {
    Add(name, help, prometheus::MetricType::Gauge).gauge.value = static_cast<double>(value);
  }
  void Counter(const char* name, const char* help, int64_t value) {
    Add(name, help, prometheus::MetricType::Counter).counter.value = static_cast<double>(value);
  }
  void Dollars(const char* name, const char* help, int64_t micros) {
    Add(name, help, prometheus::MetricType::Counter).counter.value =
        static_cast<double>(micros) / 1e6;
  }

  std::string Text() const { return prometheus::TextSerializer().Serialize(families_); }

 private:
  prometheus::ClientMetric& Add(const char* name, const char* help, prometheus::MetricType type) {
    families_.push_back({.name = std::string("secateur_") + name, .help = help, .type = type});
    return families_.back().metric.emplace_back();
  }

  std::vector<prometheus::MetricFamily> families_;
};

void AddHosts(const v1::SummarizeHostsResponse& hosts, Page& page) {
  page.Gauge("fleet_connected_hosts", "Hosts with a stream open.", hosts.connected());
  page.Gauge("fleet_away_hosts", "Hosts that are expected back.", hosts.away());
  page.Gauge("fleet_drifted_hosts", "Connected hosts that do not run their wanted config.",
             hosts.drifted());
  page.Gauge("fleet_failing_hosts", "Hosts with an error.", hosts.with_errors());
  page.Gauge("fleet_backlog_batches", "Batches that hosts have yet to deliver.", hosts.backlog());
  page.Gauge("fleet_bound_conversations", "Running conversations that finish on their edit.",
             hosts.bound_conversations());
}

void AddLedger(const v1::Counts& totals, Page& page) {
  page.Counter("fleet_requests_total", "Requests in the ledger.", totals.requests());
  page.Counter("fleet_errors_total", "Requests that failed.", totals.errors());
  page.Counter("fleet_pruned_requests_total", "Requests that a list changed.",
               totals.pruned_requests());
  page.Counter("fleet_unpriced_requests_total", "Requests that lacked a rate.",
               totals.unpriced_requests());
  page.Counter("fleet_unmetered_requests_total", "Requests whose answer held no usage.",
               totals.unmetered_requests());
  page.Counter("fleet_subscription_requests_total", "Requests on a flat-fee login, in no dollars.",
               totals.subscription_requests());
  page.Dollars("fleet_spend_dollars_total", "Spend. No saving changes it.", totals.cost_micros());
  page.Dollars("fleet_avoided_dollars_total", "What removed definitions would have cost.",
               totals.avoided_micros());
  page.Dollars("fleet_rewarm_dollars_total", "What edits cost in cache rewrites.",
               totals.rewarm_micros());
  page.Dollars("fleet_projected_dollars_total", "What observed lists would have avoided.",
               totals.projected_micros());
}

void AddServer(const HubCounters& counters, Page& page) {
  page.Gauge("server_streams", "Agents' streams on this server.", counters.streams);
  page.Counter("server_batches_total", "Batches stored.", counters.batches);
  page.Counter("server_duplicate_batches_total", "Batches that came again and were not counted.",
               counters.duplicate_batches);
  page.Counter("server_ledger_rows_total", "Ledger rows stored.", counters.rows);
  page.Counter("server_configs_sent_total", "Configs sent to agents.", counters.configs_sent);
  page.Counter("server_database_failures_total", "Transactions for agents that failed.",
               counters.database_failures);
}

}  // namespace

absl::StatusOr<http::Response> ServeMetrics(const Api& api, const HubCounters& counters,
                                            std::string_view token) {
  v1::GetUsageRequest all_time;
  all_time.mutable_query()->set_from("1970-01-01");
  all_time.mutable_query()->set_resolution("total");
  ASSIGN_OR_RETURN(const auto usage, api.Invoke<v1::GetUsageResponse>(token, all_time));
  ASSIGN_OR_RETURN(const auto hosts,
                   api.Invoke<v1::SummarizeHostsResponse>(token, v1::SummarizeHostsRequest()));
  ASSIGN_OR_RETURN(const auto lists,
                   api.Invoke<v1::ListListsResponse>(token, v1::ListListsRequest()));
  Page page;
  AddHosts(hosts, page);
  page.Gauge("fleet_lists", "Lists in force.", lists.lists_size());
  page.Gauge("fleet_halted", "1 while the fleet is halted.",
             lists.halt() == v1::HALT_UNSPECIFIED ? 0 : 1);
  AddLedger(usage.answer().totals(), page);
  AddServer(counters, page);
  return http::Response{.headers = {{"Content-Type", "text/plain; version=0.0.4; charset=utf-8"}},
                        .body = page.Text()};
}

}  // namespace secateur::server
