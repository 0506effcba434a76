#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <prometheus/metric_family.h>

namespace secateur::metrics {

// A page of metrics in Prometheus's text format. Each name gets `prefix` before it, and a counter's
// gets "_total" after it.
class Exposition {
 public:
  // By a label's value.
  using Series = std::map<std::string, int64_t>;
  using Labels = std::vector<std::pair<std::string, std::string>>;
  using LabelledSeries = std::map<Labels, int64_t>;

  explicit Exposition(std::string prefix) : prefix_(std::move(prefix)) {}

  void Gauge(const std::string& name, const char* help, int64_t value);
  void Count(const std::string& name, const char* help, int64_t value);
  // A counter of dollars, with "_dollars" in its name.
  void Dollars(const std::string& name, const char* help, int64_t micros);
  // Gauges of dollars, from micros. With no series, the metric is left out.
  void DollarGauges(const std::string& name, const char* help, const LabelledSeries& series);
  // Each value is divided by `unit`. With no series, the metric is left out.
  void Counter(const std::string& name, const char* help, const std::string& label,
               const Series& series, double unit = 1);

  std::string Text() const;

 private:
  std::string prefix_;
  std::vector<prometheus::MetricFamily> families_;
};

}  // namespace secateur::metrics
