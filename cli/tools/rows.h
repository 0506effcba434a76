#pragma once

#include <string_view>

#include "cli/tools/tally.h"
#include "common/json/document.h"

// How each client writes a call down. A row is a line of JSON Lines, a whole JSON file or a cell of
// a database. Calls are found at any depth, since versions differ mostly in what they wrap them in.
namespace secateur::scan {

struct RowFormat {
  // Whether the client writes such rows. A transcript with none is of an unknown form.
  bool (*is_known)(json::Value row);
  // False only for text that holds nothing of interest, which is then never parsed.
  bool (*may_matter)(std::string_view text);
  void (*read)(json::Value row, Tally& tally);
  // Stands in any JSON text that records a call.
  std::string_view call_marker;
};

extern const RowFormat kClaudeCodeRows;
extern const RowFormat kCodexRows;
extern const RowFormat kGeminiCliRows;
extern const RowFormat kOpencodeRows;

}  // namespace secateur::scan
