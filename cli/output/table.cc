#include "cli/output/table.h"

#include <algorithm>
#include <string_view>

#include "common/base/text.h"

namespace secateur::cli {
namespace {

// In code points.
size_t Width(std::string_view text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; });
}

std::string CsvField(std::string_view cell, Table::Kind kind) {
  const bool number =
      kind == Table::kNumber && cell.find_first_not_of("-.0123456789") == std::string_view::npos;
  const bool formula =
      !number && (Trim(cell).find_first_of("=+-@") == 0 || cell.find_first_of("\t\r") == 0);
  std::string field = formula ? "'" : "";
  // Some locales split at semicolons and tabs, so those are quoted too.
  if (cell.find_first_of(",;\"\t\r\n") == std::string_view::npos) return field.append(cell);
  for (const char c : cell) field.append(c == '"' ? 2 : 1, c);
  return '"' + field + '"';
}

}  // namespace

Table::Table(std::vector<Column> columns) : columns_(std::move(columns)) {
  std::vector<std::string> headings;
  for (const Column& column : columns_) headings.push_back(column.heading);
  if (!std::ranges::all_of(headings, &std::string::empty)) AddRow(std::move(headings));
}

void Table::AddRow(std::vector<std::string> cells) {
  cells.resize(columns_.size());
  rows_.push_back(std::move(cells));
}

std::string Table::Text(const std::string& indent) const {
  std::vector<std::vector<std::string>> rows = rows_;
  std::vector<size_t> widths(columns_.size());
  for (auto& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      row[i] = Printable(row[i]);
      widths[i] = std::max(widths[i], Width(row[i]));
    }
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line = indent;
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - Width(row[i]), ' ');
      line += columns_[i].kind == kNumber ? padding + row[i] : row[i] + padding;
      line += "  ";
    }
    line.erase(line.find_last_not_of(' ') + 1);
    text += line + '\n';
  }
  return text;
}

std::string Table::Csv() const {
  std::string text;
  for (const auto& row : rows_) {
    for (size_t i = 0; i < row.size(); ++i) {
      if (i > 0) text += ',';
      text += CsvField(row[i], columns_[i].kind);
    }
    text += "\r\n";
  }
  return text;
}

}  // namespace secateur::cli
