#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "agent/accounting/entry.h"
#include "secateur/v1/activity.pb.h"
#include "secateur/v1/ledger.pb.h"

namespace secateur::agent {

// The latest requests, in memory. Not thread-safe.
class Timeline {
 public:
  static constexpr int64_t kRequests = 2000;

  void Note(const Entry& entry, const std::string& session, const v1::Counts& posted);
  void NotePing(const Entry& entry, const std::string& session, const v1::Counts& posted);

  // The rows of the last `limit` requests, of those with an id above `after`.
  v1::Events Read(int64_t after, int64_t limit) const;

 private:
  struct Request {
    absl::Time start;
    absl::Time end;
    std::string session;
    std::string client;
    std::string endpoint;
    std::string model;
    FailOpen fail_open = FailOpen::kNone;
    std::vector<Resend> resends;
    bool subscription = false;
    bool billing_unknown = false;
    bool pruned = false;
    bool projected = false;
    bool binding_rejected = false;
    PinState pin_state = PinState::kOpening;
    Outcome outcome = Outcome::kAnswered;
    int status = 0;
    int64_t tools_removed = 0;
    int64_t bytes_removed = 0;
    int64_t tools_deferred = 0;
    std::vector<std::string> tools_loaded;
    std::vector<std::string> unloaded_calls;
    NotDeferred not_deferred = NotDeferred::kNone;
    int markers_added = 0;
    bool lengthened = false;
    bool is_ping = false;
    std::string provenance;
    int64_t billed_tokens = 0;
    pricing::Tokens saved_tokens;
    pricing::Tokens projected_tokens;
    ledger::Cause cause = ledger::Cause::kNewContent;
    v1::Counts posted;
  };

  static void AddRows(int64_t id, const Request& request, v1::Events& events);

  // Request n is at (n - 1) % kRequests.
  std::vector<Request> ring_;
  int64_t last_id_ = 0;
};

}  // namespace secateur::agent
