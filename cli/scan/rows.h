#pragma once

#include "cli/scan/tally.h"
#include "common/json/document.h"

// The rows of each client's JSON Lines transcripts.
namespace secateur::scan {

struct RowFormat {
  // A regular expression that every row of interest matches. Other rows are never parsed, so a
  // literal start matters: PCRE2 then searches with vector instructions.
  const char* marker;
  void (*read)(json::Value row, Tally& tally);
};

extern const RowFormat kClaudeCodeRows;
extern const RowFormat kCodexRows;
extern const RowFormat kGeminiCliRows;

}  // namespace secateur::scan
