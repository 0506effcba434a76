#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "agent/exchange/head.h"
#include "common/base/secret_buffer.h"

namespace secateur::agent {

// A ping that is ready to send: a request's head, key included, and its body with no room for
// output. All of its text is in one SecretBuffer.
class HeldRequest {
 public:
  // `path` stands in for the head's.
  HeldRequest(const RequestHead& head, std::string_view path,
              std::span<const std::string_view> body, std::vector<uint64_t> our_markers);

  const RequestHead& head() const { return head_; }
  std::string_view body() const { return body_; }
  // The hashes of the prefixes that the agent marked in it.
  std::span<const uint64_t> our_markers() const { return our_markers_; }
  size_t footprint() const { return text_.footprint(); }

 private:
  SecretBuffer text_;
  std::vector<Header> headers_;
  RequestHead head_;
  std::string_view body_;
  std::vector<uint64_t> our_markers_;
};

// The two consents to keep caches warm.
struct KeepWarmConsent {
  // From the host's own file. With 0 it has not consented.
  int64_t daily_limit_micros = 0;
  size_t memory_bytes = size_t{256} << 20;
  // The enforced lists that ask for it; none during a halt.
  std::set<std::string> lists;

  bool Covers(const std::string& list) const {
    return daily_limit_micros > 0 && lists.contains(list);
  }
};

// The latest request of each thread that may be pinged. Nothing is held without consent, and past
// the bound on memory the oldest go. Thread-safe.
class HeldRequests {
 public:
  // Drops what the new consent does not cover.
  void SetConsent(KeepWarmConsent consent);
  bool Covers(const std::string& list) const;
  int64_t daily_limit_micros() const;

  // A request of the thread has begun. Drops its earlier one, and returns a number for this one;
  // or 0 if there is no consent for `list`.
  uint64_t Begin(uint64_t thread, const std::string& list);
  // False if a later request of the thread has begun meanwhile, or consent or memory is lacking.
  bool Hold(uint64_t number, std::shared_ptr<const HeldRequest> request);
  // Null once it has been dropped.
  std::shared_ptr<const HeldRequest> Find(uint64_t number) const;
  void Drop(uint64_t number);

  size_t bytes() const;

 private:
  struct Slot {
    uint64_t thread = 0;
    std::string list;
    // Null until its request is answered.
    std::shared_ptr<const HeldRequest> request;
  };
  using Slots = std::map<uint64_t, Slot>;

  // Each moves slots to `dropped`, so that they are wiped after the lock is released.
  void Remove(uint64_t number, Slots& dropped);
  void Shrink(Slots& dropped);

  mutable std::mutex mutex_;
  KeepWarmConsent consent_;
  // By number, so oldest first.
  Slots slots_;
  std::unordered_map<uint64_t, uint64_t> number_by_thread_;
  uint64_t last_number_ = 0;
  size_t bytes_ = 0;
};

}  // namespace secateur::agent
