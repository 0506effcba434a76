#pragma once

#include <functional>
#include <string>
#include <vector>

#include <absl/status/status.h>

#include "cli/tools/rows.h"

namespace secateur::scan {

// Reads JSON Lines files into a tally, in the memory that the longest line needs.
class LineScanner {
 public:
  static constexpr size_t kMaxLineBytes = 512 << 20;

  // `on_progress` is called after each block. `format` and `tally` are borrowed.
  LineScanner(const RowFormat& format, Tally& tally, std::function<void()> on_progress);

  // A last line that is not whole yet is passed over, and so is a file that has just gone. One
  // whose name ends in .zst is decompressed.
  absl::Status Scan(const std::string& path);

 private:
  // One row that the client writes makes the file's form known.
  enum class Form { kUndecided, kUnknownSoFar, kKnown };

  // Space for `size` more bytes of the file. Take then scans the lines that they complete.
  char* Room(size_t size);
  absl::Status Take(size_t size, const std::string& path);
  void ScanLines(std::string_view lines, const std::string& path);
  void JudgeForm(std::string_view line, bool whole);

  const RowFormat& format_;
  Tally& tally_;
  std::function<void()> on_progress_;
  std::vector<char> buffer_;
  // The start of a line, at the front of the buffer.
  size_t held_ = 0;
  Form form_ = Form::kUndecided;
  json::Document document_;
};

}  // namespace secateur::scan
