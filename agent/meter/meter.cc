#include "agent/meter/meter.h"

#include <absl/strings/escaping.h>

#include "common/json/scratch.h"

namespace secateur::agent {

void Meter::Feed(std::string_view bytes) {
  if (framing_ == Framing::kUnknown) {
    const size_t first = bytes.find_first_not_of(" \t\r\n\xEF\xBB\xBF");
    if (first == std::string_view::npos) return;
    bytes.remove_prefix(first);
    // A frame starts with its length, which is under 16 MiB.
    framing_ = bytes[0] == '{' || bytes[0] == '[' ? Framing::kWhole
               : bytes[0] == '\0'                 ? Framing::kEventStream
                                                  : Framing::kSse;
  }
  if (framing_ == Framing::kSse) {
    sse_.Feed(bytes, [this](std::string_view data) { Read(data); });
  } else if (framing_ == Framing::kEventStream) {
    frames_.Feed(bytes,
                 [this](std::string_view payload, bool error) { ReadFrame(payload, error); });
  } else if (framing_ == Framing::kWhole && whole_.size() + bytes.size() <= kMaxPartBytes) {
    whole_ += bytes;
  } else {
    framing_ = Framing::kTooLarge;
    std::string().swap(whole_);
  }
}

void Meter::Finish() {
  if (framing_ == Framing::kSse) sse_.Finish([this](std::string_view data) { Read(data); });
  if (framing_ == Framing::kWhole) Read(whole_);
}

void Meter::ReadFrame(std::string_view payload, bool is_error) {
  answer_.failed |= is_error;
  if (&dialect_ == &kConverse) {
    Read(payload);
    return;
  }
  // InvokeModel wraps each of the model's own events.
  std::string event;
  const std::string wrapped = json::Scratch()->Parse(payload)["bytes"].String();
  if (absl::Base64Unescape(wrapped, &event)) Read(event);
}

void Meter::Read(std::string_view text) {
  const json::Scratch document;
  if (const json::Value part = document->Parse(text)) dialect_.read_answer(part, answer_);
}

}  // namespace secateur::agent
