#pragma once

#include <string>
#include <string_view>

#include "agent/dialect/dialect.h"
#include "agent/meter/event_stream.h"
#include "agent/meter/sse.h"

namespace secateur::agent {

// Reads a response as it passes: whole, as server-sent events or as an AWS event stream. The first
// byte tells which, because some backends send no content type.
class Meter {
 public:
  // A whole response or an event above this is not read.
  static constexpr size_t kMaxPartBytes = 64 << 20;

  explicit Meter(const Dialect& dialect) : dialect_(dialect) {}

  void Feed(std::string_view bytes);
  void Finish();

  Answer& answer() { return answer_; }
  // Of a part whose end has yet to come.
  size_t held_bytes() const { return whole_.size() + sse_.held_bytes() + frames_.held_bytes(); }

 private:
  enum class Framing { kUnknown, kWhole, kSse, kEventStream, kTooLarge };

  void ReadFrame(std::string_view payload, bool is_error);
  void Read(std::string_view text);

  const Dialect& dialect_;
  Answer answer_;
  Framing framing_ = Framing::kUnknown;
  std::string whole_;
  SseSplitter sse_{kMaxPartBytes};
  EventStreamSplitter frames_{kMaxPartBytes};
};

}  // namespace secateur::agent
