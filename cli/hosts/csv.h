#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

namespace secateur::cli {

struct CsvRecord {
  int line = 0;
  // Trimmed, and without the empty ones at the end.
  std::vector<std::string> cells;
};

// Reads UTF-8 text as spreadsheets save it: RFC 4180 with any line ends, and with the separator
// that a `sep=` line names, or else the one of comma, semicolon and tab that makes the best table.
// Empty records are left out. A failure names `file`, the line and the cause.
absl::StatusOr<std::vector<CsvRecord>> ReadCsv(std::string_view text, std::string_view file);

}  // namespace secateur::cli
