#include "cli/hosts/csv.h"

#include <algorithm>
#include <map>
#include <utility>

#include "common/base/status.h"
#include "common/base/text.h"
#include "common/base/utf8.h"

namespace secateur::cli {
namespace {

absl::Status CheckEncoding(std::string_view text, std::string_view file) {
  constexpr std::string_view kFix = R"(save it as "CSV UTF-8")";
  if (text.starts_with("PK\3\4") || text.starts_with("\xD0\xCF\x11\xE0")) {
    return Invalid("{} is a workbook; {}", file, kFix);
  }
  if (text.find('\0') != std::string_view::npos) {
    return Invalid("{} is not UTF-8: its encoding looks like UTF-16 or UTF-32; {}", file, kFix);
  }
  const std::string valid = CoercedToUtf8(text);
  if (valid == text) return absl::OkStatus();
  const auto line = 1 + std::count(text.begin(), std::ranges::mismatch(text, valid).in1, '\n');
  return Invalid("{}:{}: not UTF-8: its encoding may be Windows-1252; {}", file, line, kFix);
}

// Text that was pasted from a web page often has no-break spaces around it.
std::string Trimmed(std::string_view cell) {
  constexpr std::string_view kNoBreakSpace = "\xC2\xA0";
  for (size_t size = 0; std::exchange(size, cell.size()) != cell.size();) {
    cell = Trim(cell);
    if (cell.starts_with(kNoBreakSpace)) cell.remove_prefix(kNoBreakSpace.size());
    if (cell.ends_with(kNoBreakSpace)) cell.remove_suffix(kNoBreakSpace.size());
  }
  return std::string(cell);
}

struct Reading {
  std::vector<CsvRecord> records;
  // Of a record whose quote is never closed; 0 if there is none.
  int unclosed_line = 0;
};

Reading Read(std::string_view text, char separator) {
  int line = 1;
  Reading reading;
  CsvRecord record{.line = line, .cells = {""}};
  bool quoted = false;
  const auto finish = [&] {
    for (std::string& cell : record.cells) cell = Trimmed(cell);
    while (!record.cells.empty() && record.cells.back().empty()) record.cells.pop_back();
    if (!record.cells.empty()) reading.records.push_back(std::move(record));
    record = {.line = line, .cells = {""}};
  };
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    const char next = i + 1 < text.size() ? text[i + 1] : '\0';
    const bool ends_line = c == '\n' || (c == '\r' && next != '\n');
    if (ends_line) ++line;
    if (c == '"' && quoted && next == '"') {
      record.cells.back() += text[++i];
    } else if (c == '"' && (quoted || Trim(record.cells.back()).empty())) {
      quoted = !quoted;
    } else if (c == separator && !quoted) {
      record.cells.emplace_back();
    } else if (ends_line && !quoted) {
      finish();
    } else {
      record.cells.back() += c;
    }
  }
  if (quoted) reading.unclosed_line = record.line;
  finish();
  return reading;
}

// How many records the separator divides, and then how many of them into the same number of cells.
std::pair<int, int> Fit(const Reading& reading) {
  std::pair<int, int> fit;
  std::map<size_t, int> by_width;
  for (const CsvRecord& record : reading.records) {
    if (record.cells.size() < 2) continue;
    fit = {fit.first + 1, std::max(fit.second, ++by_width[record.cells.size()])};
  }
  return fit;
}

}  // namespace

absl::StatusOr<std::vector<CsvRecord>> ReadCsv(std::string_view text, std::string_view file) {
  RETURN_IF_ERROR(CheckEncoding(text, file));
  text = WithoutByteOrderMark(text);
  std::string_view separators = "\t;,";
  const std::string_view first = text.substr(0, text.find_first_of("\r\n"));
  if (const std::string lower = Lowercase(first);
      lower.starts_with("sep=") || lower.starts_with("\"sep=")) {
    if (const auto named = first.substr(first.find('=') + 1, 1); !named.empty()) separators = named;
    text.remove_prefix(first.size());
  }
  Reading best = Read(text, separators.front());
  for (const char separator : separators.substr(1)) {
    if (Reading other = Read(text, separator); Fit(other) > Fit(best)) best = std::move(other);
  }
  if (best.unclosed_line != 0)
    return Invalid("{}:{}: a quote is never closed", file, best.unclosed_line);
  return std::move(best.records);
}

}  // namespace secateur::cli
