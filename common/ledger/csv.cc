#include "common/ledger/csv.h"

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

#include <fmt/format.h>

#include "common/base/text.h"

namespace secateur::ledger {
namespace {

using Field = google::protobuf::FieldDescriptor;

constexpr std::string_view kMicros = "_micros";
constexpr uint64_t kMicrosPerDollar = 1'000'000;

std::string TextCell(std::string_view text) {
  const bool formula = Trim(text).find_first_of("=+-@") == 0 || text.find_first_of("\t\r") == 0;
  std::string cell = formula ? "'" : "";
  // Some locales split at semicolons and tabs, so those are quoted too.
  if (text.find_first_of(",;\"\t\r\n") == std::string_view::npos) return cell.append(text);
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  return '"' + cell + '"';
}

std::string Heading(const Field& figure) {
  const std::string_view name = figure.name();
  if (!name.ends_with(kMicros)) return std::string(name);
  return std::string(name.substr(0, name.size() - kMicros.size())) + "_usd";
}

std::string FigureCell(const v1::Counts& counts, const Field& figure) {
  const int64_t value = v1::Counts::GetReflection()->GetInt64(counts, &figure);
  if (!figure.name().ends_with(kMicros)) return std::to_string(value);
  const auto bits = static_cast<uint64_t>(value);
  const uint64_t magnitude = value < 0 ? 0 - bits : bits;
  return fmt::format("{}{}.{:06}", value < 0 ? "-" : "", magnitude / kMicrosPerDollar,
                     magnitude % kMicrosPerDollar);
}

// Every number of Counts, by field number, so that a new figure never moves an older column.
std::vector<const Field*> Figures() {
  std::vector<const Field*> figures;
  for (int i = 0; i < v1::Counts::descriptor()->field_count(); ++i) {
    const Field* field = v1::Counts::descriptor()->field(i);
    if (field->type() == Field::TYPE_INT64 && !field->is_repeated()) figures.push_back(field);
  }
  std::ranges::sort(figures, {}, &Field::number);
  return figures;
}

}  // namespace

std::string UsageCsv(const v1::UsageAnswer& answer) {
  const std::vector<const Field*> figures = Figures();
  std::string text = "start";
  for (const std::string& grouping : SplitList(answer.group())) text += "," + TextCell(grouping);
  for (const Field* figure : figures) text += "," + Heading(*figure);
  text += "\r\n";
  for (const v1::Counts& bucket : answer.buckets()) {
    text += TextCell(bucket.start());
    for (const std::string& value : bucket.group_values()) text += "," + TextCell(value);
    // An answer from 0.1.0.
    if (bucket.has_group() && bucket.group_values().empty()) text += "," + TextCell(bucket.group());
    for (const Field* figure : figures) text += "," + FigureCell(bucket, *figure);
    text += "\r\n";
  }
  return text;
}

}  // namespace secateur::ledger
