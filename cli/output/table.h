#pragma once

#include <string>
#include <vector>

namespace secateur::cli {

// Rows of text for a terminal. Cells may hold anything: they stay text.
class Table {
 public:
  enum Kind { kText, kNumber };
  struct Column {
    std::string heading;
    // Numbers align to the right.
    Kind kind = kText;
  };

  // If every heading is empty, there is no heading line.
  explicit Table(std::vector<Column> columns);

  // Missing cells are empty.
  void AddRow(std::vector<std::string> cells);

  // Aligned lines, with control characters escaped.
  std::string Text(const std::string& indent = "") const;

 private:
  std::vector<Column> columns_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace secateur::cli
