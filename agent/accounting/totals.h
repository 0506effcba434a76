#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include <absl/time/time.h>

#include "agent/accounting/entry.h"
#include "agent/accounting/names.h"
#include "agent/accounting/unspread.h"
#include "secateur/v1/ledger.pb.h"

namespace secateur::agent {

// What edits took out, or would have.
struct EditTotals {
  int64_t requests = 0;
  int64_t tools = 0;
  int64_t bytes = 0;
  std::map<std::string, int64_t> by_tool;
  int64_t deferred_tools = 0;

  // The requests with a token estimate, those of them with no calibration, and those with dollars.
  int64_t estimated = 0;
  int64_t uncalibrated = 0;
  int64_t priced = 0;
  pricing::Tokens tokens;
  // How many requests had tokens in each tier.
  pricing::Tokens requests_by_tier;
};

// Everything since the agent started.
struct Totals {
  absl::Time since;
  v1::Counts counts;
  // The priced requests on which any lever avoided something.
  int64_t saving_requests = 0;
  EditTotals applied;
  EditTotals projected;
  std::map<std::string, int64_t> unpriced_by_model;
  // Both by reason.
  std::map<std::string, int64_t> fail_open;
  std::map<std::string, int64_t> resends;
  int64_t fallbacks = 0;
  int64_t binding_rejections = 0;
  int64_t abandoned = 0;
  // Conversations that a list would have deferred tools in, by the reason that it could not.
  std::map<std::string, int64_t> not_deferred;
  // By tool.
  std::map<std::string, int64_t> loads;
  std::map<std::string, int64_t> unloaded_calls;

  // By cause.
  std::map<std::string, int64_t> missed_tokens;
  std::map<std::string, int64_t> waste_micros;
  // Requests that were given cache markers, and those that were given the long lifetime.
  int64_t marked_requests = 0;
  int64_t lengthened_requests = 0;
  // Requests whose list has keep-warm, which the host's file has not consented to.
  int64_t unconsented_requests = 0;
  // By reason.
  std::map<std::string, int64_t> ping_stops;
  int64_t held_bytes = 0;

  // Trouble in the accounts themselves.
  int64_t unbooked = 0;
  int64_t failed_commits = 0;
};

// Keeps the Totals. Not thread-safe.
class Tally {
 public:
  void Note(const Entry& entry, const v1::Counts& posted);
  // For what is booked between requests.
  void NoteMoney(const v1::Counts& posted);
  Totals Read();

 private:
  void NoteCache(const Entry& entry, const v1::Counts& posted);
  void SpreadRemovals();

  Totals totals_;
  // Requests.
  Unspread<std::shared_ptr<const ToolSizes>, int64_t> unspread_;
  Names tool_names_{500};
  Names model_names_{20};
};

}  // namespace secateur::agent
