#include "agent/accounting/inbox.h"

#include <utility>

#include "common/base/hash.h"

namespace secateur::agent {
namespace {

constexpr int64_t kFirstSamples = 16;
constexpr absl::Duration kSampleInterval = absl::Minutes(1);
// Further models share one allowance.
constexpr size_t kSampledModels = 200;

constexpr size_t kRecordsAWake = 256;
constexpr size_t kBytesAWake = 4 << 20;

}  // namespace

bool Inbox::GrantSample(const std::string& model, absl::Time now) {
  const uint64_t hash = Hash(model);
  const std::lock_guard lock(mutex_);
  Grants& grants = grants_[grants_.size() < kSampledModels || grants_.contains(hash) ? hash : 0];
  if (grants.count >= kFirstSamples && absl::AbsDuration(now - grants.last) < kSampleInterval) {
    return false;
  }
  grants = {grants.count + 1, now};
  return true;
}

bool Inbox::Push(RequestRecord record) {
  const std::lock_guard lock(mutex_);
  if (records_.size() == kMaxRecords) {
    ++dropped_;
    return true;
  }
  const bool new_manifest = record.manifest && !manifests_.contains(record.manifest.get());
  if (text_bytes_ >= kMaxTextBytes) {
    record.prompt_sample.reset();
    if (new_manifest) record.manifest = nullptr;
  } else {
    if (record.prompt_sample) text_bytes_ += record.prompt_sample->size();
    if (new_manifest) {
      manifests_.insert(record.manifest.get());
      text_bytes_ += record.manifest->Weight();
    }
  }
  records_.push_back(std::move(record));
  return records_.size() >= kRecordsAWake || text_bytes_ >= kBytesAWake;
}

int64_t Inbox::Take(std::vector<RequestRecord>& records) {
  const std::lock_guard lock(mutex_);
  records.swap(records_);
  manifests_.clear();
  text_bytes_ = 0;
  return std::exchange(dropped_, 0);
}

}  // namespace secateur::agent
