#pragma once

#include <string_view>

#include "cli/tools/tally.h"
#include "common/json/document.h"

// The rows of each client's JSON Lines transcripts.
namespace secateur::scan {

struct RowFormat {
  // False only for a line that holds nothing of interest, which is then never parsed.
  bool (*may_matter)(std::string_view line);
  void (*read)(json::Value row, Tally& tally);
};

extern const RowFormat kClaudeCodeRows;
extern const RowFormat kCodexRows;
extern const RowFormat kGeminiCliRows;

}  // namespace secateur::scan
