#include "agent/meter/sse.h"

#include <algorithm>
#include <utility>

namespace secateur::agent {
namespace {

constexpr std::string_view kData = "data:";
constexpr size_t kKeptBufferBytes = 1024;

// An open stream should not hold on to the room that its largest event took.
void Release(std::string& buffer) {
  buffer.clear();
  if (buffer.capacity() > kKeptBufferBytes) buffer.shrink_to_fit();
}

}  // namespace

void SseSplitter::Feed(std::string_view bytes, Visit visit) {
  // Each of the two is looked for again only once it has been passed.
  size_t next_cr = bytes.find('\r');
  size_t next_lf = bytes.find('\n');
  for (size_t at = 0; at < bytes.size();) {
    if (std::exchange(after_cr_, false) && bytes[at] == '\n') {
      ++at;
      continue;
    }
    if (next_cr < at) next_cr = bytes.find('\r', at);
    if (next_lf < at) next_lf = bytes.find('\n', at);
    const size_t end = std::min(next_cr, next_lf);
    const std::string_view piece = bytes.substr(at, end - at);
    if (end == std::string_view::npos) {
      Hold(line_, piece);
      mid_line_ = true;
      break;
    }
    if (std::exchange(mid_line_, false)) {
      Hold(line_, piece);
      if (!too_large_) TakeLine(line_, visit);
      Hold(held_, std::exchange(borrowed_, {}));
      Release(line_);
    } else {
      TakeLine(piece, visit);
    }
    after_cr_ = end == next_cr;
    at = end + 1;
  }
  Hold(held_, std::exchange(borrowed_, {}));
}

void SseSplitter::TakeLine(std::string_view line, Visit visit) {
  if (line.empty()) {
    const std::string_view data = held_.empty() ? borrowed_ : held_;
    if (!too_large_ && !data.empty() && data.size() <= max_event_bytes_) visit(data);
    Release(held_);
    borrowed_ = {};
    too_large_ = false;
    return;
  }
  if (!line.starts_with(kData)) return;
  line.remove_prefix(kData.size());
  if (line.starts_with(' ')) line.remove_prefix(1);
  if (held_.empty() && borrowed_.empty()) {
    borrowed_ = line;
    return;
  }
  Hold(held_, std::exchange(borrowed_, {}));
  Hold(held_, "\n");
  Hold(held_, line);
}

void SseSplitter::Hold(std::string& buffer, std::string_view bytes) {
  if (bytes.empty()) return;
  too_large_ |= buffer.size() + bytes.size() > max_event_bytes_ + kData.size() + 1;
  if (too_large_) {
    Release(buffer);
  } else {
    buffer += bytes;
  }
}

}  // namespace secateur::agent
