#include "agent/cache/held.h"

#include <utility>

namespace secateur::agent {
namespace {

// Every text of a head but its headers.
constexpr std::string_view RequestHead::* kTexts[] = {
    &RequestHead::method, &RequestHead::upstream, &RequestHead::host,
    &RequestHead::path,   &RequestHead::query,    &RequestHead::proxy_user};

size_t SizeOf(const RequestHead& head, std::span<const std::string_view> body) {
  size_t size = 0;
  for (const auto text : kTexts) size += (head.*text).size();
  for (const Header& header : head.headers) size += header.name.size() + header.value.size();
  for (const std::string_view piece : body) size += piece.size();
  return size;
}

}  // namespace

HeldRequest::HeldRequest(const RequestHead& head, std::string_view path,
                         std::span<const std::string_view> body, std::vector<uint64_t> our_markers)
    : text_(SizeOf(head, body) + path.size()), head_(head), our_markers_(std::move(our_markers)) {
  head_.path = path;
  for (const auto text : kTexts) head_.*text = text_.Append(head_.*text);
  for (const Header& header : head.headers) {
    headers_.push_back({text_.Append(header.name), text_.Append(header.value)});
  }
  head_.headers = headers_;
  const char* begin = text_.Append("").data();
  size_t size = 0;
  for (const std::string_view piece : body) size += text_.Append(piece).size();
  body_ = {begin, size};
}

void HeldRequests::Remove(uint64_t number, Slots& dropped) {
  auto slot = slots_.extract(number);
  if (!slot) return;
  number_by_thread_.erase(slot.mapped().thread);
  if (slot.mapped().request) bytes_ -= slot.mapped().request->footprint();
  dropped.insert(std::move(slot));
}

void HeldRequests::Shrink(Slots& dropped) {
  while (bytes_ > consent_.memory_bytes) Remove(slots_.begin()->first, dropped);
}

void HeldRequests::SetConsent(KeepWarmConsent consent) {
  Slots dropped;
  const std::lock_guard lock(mutex_);
  consent_ = std::move(consent);
  for (auto next = slots_.begin(); next != slots_.end();) {
    const auto slot = next++;
    if (!consent_.Covers(slot->second.list)) Remove(slot->first, dropped);
  }
  Shrink(dropped);
}

bool HeldRequests::Covers(const std::string& list) const {
  const std::lock_guard lock(mutex_);
  return consent_.Covers(list);
}

int64_t HeldRequests::daily_limit_micros() const {
  const std::lock_guard lock(mutex_);
  return consent_.daily_limit_micros;
}

uint64_t HeldRequests::Begin(uint64_t thread, const std::string& list) {
  Slots dropped;
  const std::lock_guard lock(mutex_);
  const auto known = number_by_thread_.find(thread);
  if (known != number_by_thread_.end()) Remove(known->second, dropped);
  if (!consent_.Covers(list)) return 0;
  number_by_thread_[thread] = ++last_number_;
  slots_[last_number_] = {.thread = thread, .list = list};
  return last_number_;
}

bool HeldRequests::Hold(uint64_t number, std::shared_ptr<const HeldRequest> request) {
  Slots dropped;
  const std::lock_guard lock(mutex_);
  const auto slot = slots_.find(number);
  if (slot == slots_.end() || request->footprint() > consent_.memory_bytes) return false;
  bytes_ += request->footprint();
  slot->second.request = std::move(request);
  Shrink(dropped);
  return slots_.contains(number);
}

std::shared_ptr<const HeldRequest> HeldRequests::Find(uint64_t number) const {
  const std::lock_guard lock(mutex_);
  const auto slot = slots_.find(number);
  return slot == slots_.end() ? nullptr : slot->second.request;
}

void HeldRequests::Drop(uint64_t number) {
  Slots dropped;
  const std::lock_guard lock(mutex_);
  Remove(number, dropped);
}

size_t HeldRequests::bytes() const {
  const std::lock_guard lock(mutex_);
  return bytes_;
}

}  // namespace secateur::agent
