#include "cli/hosts/label_file.h"

#include <algorithm>
#include <map>
#include <optional>
#include <span>

#include "cli/hosts/csv.h"
#include "common/base/status.h"
#include "common/base/text.h"
#include "common/rules/selector.h"

namespace secateur::cli {
namespace {

// In order of preference, and without separators.
const std::vector<std::string> kHostHeadings = {"host", "hostname", "computername", "devicename",
                                                "machinename"};

// Spreadsheets capitalise headings, and a selector for `team` would not match `Team`.
std::string KeyOf(std::string_view heading) {
  std::string words = Lowercase(heading);
  std::ranges::replace_if(words, [](char c) { return !IsLabelKeyCharacter(c); }, ' ');
  std::vector<std::string> parts = SplitList(words, ' ');
  std::erase(parts, "-");
  return Join(parts, "-");
}

std::string Letters(std::string_view heading) {
  std::string key = KeyOf(heading);
  std::erase_if(key, [](char c) { return c == '-' || c == '_'; });
  return key;
}

struct Header {
  size_t record = 0;
  size_t host_column = 0;
};

std::optional<Header> HeaderWith(std::span<const CsvRecord> records,
                                 std::span<const std::string> headings) {
  // Further down, such a word is somebody's label.
  constexpr size_t kMostTitleRows = 10;
  for (size_t row = 0; row < std::min(records.size(), kMostTitleRows); ++row) {
    const std::vector<std::string>& cells = records[row].cells;
    for (const std::string& heading : headings) {
      const auto found = std::ranges::find(cells, heading, Letters);
      if (cells.size() > 1 && found != cells.end()) {
        return Header{row, static_cast<size_t>(found - cells.begin())};
      }
    }
  }
  return std::nullopt;
}

// A title has fewer cells than most rows of the table below it.
Header FirstFullRow(std::span<const CsvRecord> records) {
  std::vector<size_t> widths;
  for (const CsvRecord& record : records) widths.push_back(record.cells.size());
  std::ranges::sort(widths);
  const size_t usual = widths[widths.size() / 2];
  const auto full = std::ranges::find_if(
      records, [&](const CsvRecord& each) { return each.cells.size() >= usual; });
  return {.record = static_cast<size_t>(full - records.begin())};
}

class TableReader {
 public:
  TableReader(std::string_view file, const CsvRecord& header, size_t host_column, LabelFile& result)
      : file_(file), header_(header), host_column_(host_column), result_(result) {
    for (const std::string& heading : header.cells) {
      const std::string key = keys_.size() == host_column ? "" : KeyOf(heading);
      absl::Status status = key.empty() ? absl::OkStatus() : ValidateLabels({{key, "x"}});
      if (!key.empty() && std::ranges::count(keys_, key) > 0)
        status = Invalid("two columns are named {}", key);
      keys_.push_back(key);
      usable_.push_back(Check(header, status));
    }
  }

  void Add(const CsvRecord& record) {
    // Reports repeat their header on each page.
    if (record.cells == header_.cells) return;
    const std::optional<Labels> labels = LabelsOf(record);
    if (!labels || labels->empty()) return;
    const std::string host = host_column_ < record.cells.size() ? record.cells[host_column_] : "";
    if (!Check(record, host.empty() ? Invalid("it names no host") : absl::OkStatus())) return;
    const auto [first, added] = seen_.try_emplace(host, record.line, *labels);
    if (added) {
      v1::LabelAssignment& assignment = *result_.request.add_assignments();
      assignment.set_host(host);
      assignment.mutable_labels()->insert(labels->begin(), labels->end());
    } else if (first->second.second != *labels) {
      Check(record,
            Invalid("host {} has other labels on line {}", Printable(host), first->second.first));
    }
  }

 private:
  bool Check(const CsvRecord& record, const absl::Status& status) {
    if (!status.ok())
      result_.errors.push_back(fmt::format("{}:{}: {}", file_, record.line, Message(status)));
    return status.ok();
  }

  std::optional<Labels> LabelsOf(const CsvRecord& record) {
    Labels labels;
    bool sound = true;
    for (size_t i = 0; i < record.cells.size(); ++i) {
      const std::string& cell = record.cells[i];
      if (cell.empty() || i == host_column_) continue;
      if (i >= keys_.size() || keys_[i].empty()) {
        sound &= Check(record, Invalid("`{}` is in a column that has no name", Printable(cell)));
      } else if (usable_[i]) {
        sound &= Check(record, ValidateLabels({{keys_[i], cell}}));
        labels[keys_[i]] = cell;
      }
    }
    return sound ? std::optional(labels) : std::nullopt;
  }

  std::string_view file_;
  const CsvRecord& header_;
  size_t host_column_;
  LabelFile& result_;
  // By column.
  std::vector<std::string> keys_;
  std::vector<bool> usable_;
  // Each host's first line and labels.
  std::map<std::string, std::pair<int, Labels>> seen_;
};

}  // namespace

absl::StatusOr<LabelFile> ParseLabelFile(std::string_view text, std::string_view file,
                                         std::string_view host_column) {
  ASSIGN_OR_RETURN(const std::vector<CsvRecord> records, ReadCsv(text, file));
  absl::Status no_table =
      Invalid("{} needs a line such as `host,team`, and then a line for each host", file);
  if (records.empty()) return no_table;
  const std::optional<Header> named =
      HeaderWith(records, host_column.empty() ? kHostHeadings : std::vector{Letters(host_column)});
  const Header header = named.value_or(FirstFullRow(records));
  const CsvRecord& headings = records[header.record];
  if (!named && !host_column.empty()) {
    return Invalid("{}:{}: no column is named {}; there are {}", file, headings.line,
                   Printable(host_column), Printable(Join(headings.cells)));
  }
  if (headings.cells.size() < 2 || &headings == &records.back()) return no_table;
  LabelFile result{.guessed_column = named ? "" : headings.cells.front()};
  if (!named && result.guessed_column.empty()) {
    return Invalid("{}:{}: say which column has the hosts, with --host-column", file,
                   headings.line);
  }
  TableReader reader(file, headings, header.host_column, result);
  for (const CsvRecord& record : std::span(records).subspan(header.record + 1)) reader.Add(record);
  return result;
}

}  // namespace secateur::cli
