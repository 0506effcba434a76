#include "common/http/exposition.h"

#include <prometheus/text_serializer.h>

namespace secateur::metrics {

void Exposition::Gauge(const std::string& name, const char* help, int64_t value) {
  families_.push_back({prefix_ + name, help, prometheus::MetricType::Gauge});
  families_.back().metric.emplace_back().gauge.value = static_cast<double>(value);
}

void Exposition::Count(const std::string& name, const char* help, int64_t value) {
  Counter(name, help, "", {{"", value}});
}

void Exposition::Dollars(const std::string& name, const char* help, int64_t micros) {
  Counter(name + "_dollars", help, "", {{"", micros}}, 1e6);
}

void Exposition::DollarGauges(const std::string& name, const char* help,
                              const LabelledSeries& series) {
  if (series.empty()) return;
  families_.push_back({prefix_ + name + "_dollars", help, prometheus::MetricType::Gauge});
  for (const auto& [labels, micros] : series) {
    prometheus::ClientMetric& metric = families_.back().metric.emplace_back();
    for (const auto& [label, value] : labels) metric.label.push_back({label, value});
    metric.gauge.value = static_cast<double>(micros) / 1e6;
  }
}

void Exposition::Counter(const std::string& name, const char* help, const std::string& label,
                         const Series& series, double unit) {
  if (series.empty()) return;
  families_.push_back({prefix_ + name + "_total", help, prometheus::MetricType::Counter});
  for (const auto& [key, value] : series) {
    prometheus::ClientMetric& metric = families_.back().metric.emplace_back();
    if (!label.empty()) metric.label.push_back({label, key});
    metric.counter.value = static_cast<double>(value) / unit;
  }
}

std::string Exposition::Text() const { return prometheus::TextSerializer().Serialize(families_); }

}  // namespace secateur::metrics
