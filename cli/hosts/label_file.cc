#include "cli/hosts/label_file.h"

#include <algorithm>
#include <map>
#include <vector>

#include "common/base/status.h"
#include "common/base/text.h"
#include "common/protos/schema.h"
#include "common/rules/selector.h"

namespace secateur::cli {
namespace {

struct Record {
  int line = 0;
  std::vector<std::string> cells;
};

// Spreadsheets in much of Europe write semicolons. No label name holds any of the three.
char SeparatorOf(std::string_view text) {
  const size_t first = text.find_first_of(",;\t");
  return first == std::string_view::npos ? ',' : text[first];
}

// RFC 4180, with any line ends. Cells are trimmed, and empty records are left out.
absl::StatusOr<std::vector<Record>> ReadRecords(std::string_view text, std::string_view file) {
  const char separator = SeparatorOf(Trim(text));
  std::vector<Record> records;
  Record record{.line = 1, .cells = {""}};
  int line = 1;
  bool quoted = false;
  const auto finish = [&] {
    for (std::string& cell : record.cells) cell = std::string(Trim(cell));
    if (!std::ranges::all_of(record.cells, &std::string::empty)) records.push_back(record);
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
  if (quoted) return Invalid("{}:{}: a quote is never closed", file, record.line);
  finish();
  return records;
}

absl::StatusOr<size_t> FindHostColumn(const std::vector<std::string>& heading) {
  const auto host = std::ranges::find_if(
      heading, [](const std::string& name) { return name == kNameLabel || name == "hostname"; });
  if (host == heading.end() || heading.size() < 2) {
    return Invalid("the first line must name the columns, such as `host,team,env`");
  }
  for (const std::string& name : heading) {
    if (name.empty() || &name == &*host) continue;
    RETURN_IF_ERROR(ValidateLabels({{name, "x"}}));
    if (std::ranges::count(heading, name) > 1) return Invalid("two columns are named {}", name);
  }
  return host - heading.begin();
}

absl::StatusOr<v1::LabelAssignment> ReadAssignment(const std::vector<std::string>& cells,
                                                   const std::vector<std::string>& heading,
                                                   size_t host_column) {
  v1::LabelAssignment assignment;
  for (size_t i = 0; i < cells.size(); ++i) {
    if (cells[i].empty()) continue;
    if (i == host_column) {
      assignment.set_host(cells[i]);
    } else if (i >= heading.size() || heading[i].empty()) {
      return Invalid("`{}` is in a column that has no name", Printable(cells[i]));
    } else {
      RETURN_IF_ERROR(ValidateLabels({{heading[i], cells[i]}}));
      (*assignment.mutable_labels())[heading[i]] = cells[i];
    }
  }
  if (assignment.host().empty()) return Invalid("it names no host");
  return assignment;
}

}  // namespace

absl::StatusOr<v1::LabelHostsRequest> ParseLabelFile(std::string_view text, std::string_view file) {
  if (text.find('\0') != std::string_view::npos || rpc::AsText(text, text.size()) != text) {
    return Invalid("{} is not UTF-8 text; save it as \"CSV UTF-8\"", file);
  }
  ASSIGN_OR_RETURN(std::vector<Record> records, ReadRecords(WithoutByteOrderMark(text), file));
  if (records.size() < 2) {
    return Invalid("{} needs a line such as `host,team`, and then a line for each host", file);
  }
  const auto place = [&](const Record& record) { return fmt::format("{}:{}", file, record.line); };
  std::vector<std::string>& heading = records.front().cells;
  // Spreadsheets capitalise headings, and a selector for `team` would not match `Team`.
  for (std::string& name : heading) name = Lowercase(name);
  const absl::StatusOr<size_t> host_column = FindHostColumn(heading);
  RETURN_IF_ERROR(Within(place(records.front()), host_column.status()));

  v1::LabelHostsRequest request;
  std::map<std::string, const Record*> seen;
  for (const Record& record : std::span(records).subspan(1)) {
    absl::StatusOr<v1::LabelAssignment> assignment =
        ReadAssignment(record.cells, heading, *host_column);
    RETURN_IF_ERROR(Within(place(record), assignment.status()));
    const auto [first, added] = seen.emplace(assignment->host(), &record);
    if (added) {
      *request.add_assignments() = *std::move(assignment);
    } else if (first->second->cells != record.cells) {
      return Invalid("{}: host {} has other labels on line {}", place(record),
                     Printable(first->first), first->second->line);
    }
  }
  return request;
}

}  // namespace secateur::cli
