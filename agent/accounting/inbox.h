#pragma once

#include <cstdint>
#include <mutex>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "agent/pipeline/record.h"

namespace secateur::agent {

// Where records wait for the accounts. Thread-safe, and no call holds the lock for long.
class Inbox {
 public:
  // Past this, a record is dropped and counted.
  static constexpr size_t kMaxRecords = 50'000;
  // Of manifests and samples. Past this, a record loses them: its spend is booked, but no saving.
  static constexpr size_t kMaxTextBytes = 64 << 20;

  // True for a model's first 16 askers, and then once a minute.
  bool GrantSample(const std::string& model, absl::Time now);

  // True if so much waits that it should be taken now.
  bool Push(RequestRecord record);

  // Swaps the waiting records into `records`, which must be empty. Returns how many were dropped.
  int64_t Take(std::vector<RequestRecord>& records);

 private:
  struct Grants {
    int64_t count = 0;
    absl::Time last;
  };

  std::mutex mutex_;
  std::vector<RequestRecord> records_;
  std::unordered_set<const Manifest*> manifests_;
  size_t text_bytes_ = 0;
  int64_t dropped_ = 0;
  std::unordered_map<uint64_t, Grants> grants_;
};

}  // namespace secateur::agent
