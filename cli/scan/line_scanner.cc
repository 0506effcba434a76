#include "cli/scan/line_scanner.h"

#include <cstdio>
#include <cstring>
#include <utility>

#include <pcre2.h>

#include "common/base/status.h"
#include "common/base/text.h"

namespace secateur::scan {
namespace {

// Small enough to stay in the processor's cache between the read and the search.
constexpr size_t kBlockBytes = 256 << 10;

// Just past the last line break; 0 if there is none.
size_t EndOfLines(std::string_view text) {
  const void* line_break = memrchr(text.data(), '\n', text.size());
  return line_break == nullptr ? 0 : static_cast<const char*>(line_break) - text.data() + 1;
}

}  // namespace

LineScanner::LineScanner(const RowFormat& format, Tally& tally, std::function<void()> on_progress)
    : format_(format),
      tally_(tally),
      on_progress_(std::move(on_progress)),
      match_(pcre2_match_data_create(1, nullptr), pcre2_match_data_free) {
  int error = 0;
  PCRE2_SIZE offset = 0;
  marker_.reset(pcre2_compile(reinterpret_cast<PCRE2_SPTR>(format.marker), PCRE2_ZERO_TERMINATED, 0,
                              &error, &offset, nullptr),
                pcre2_code_free);
  pcre2_jit_compile(marker_.get(), PCRE2_JIT_COMPLETE);
}

absl::Status LineScanner::Scan(const std::string& path) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  if (!file) return errno == ENOENT ? absl::OkStatus() : absl::ErrnoToStatus(errno, path);
  ++tally_.files;
  size_t held = 0;
  while (true) {
    if (held > kMaxLineBytes) {
      return Invalid("{}: has a line of over {} MiB", path, kMaxLineBytes >> 20);
    }
    if (buffer_.size() < held + kBlockBytes) buffer_.resize(held + kBlockBytes);
    const size_t added = std::fread(buffer_.data() + held, 1, kBlockBytes, file.get());
    if (std::ferror(file.get()) != 0) return absl::ErrnoToStatus(errno, path);
    tally_.bytes += static_cast<int64_t>(added);
    const size_t fresh_end = EndOfLines({buffer_.data() + held, added});
    const size_t before = std::exchange(held, held + added);
    on_progress_();
    if (added < kBlockBytes) break;
    if (fresh_end == 0) continue;
    const size_t whole = before + fresh_end;
    ScanLines({buffer_.data(), whole}, path);
    held -= whole;
    std::memmove(buffer_.data(), buffer_.data() + whole, held);
  }
  ScanLines({buffer_.data(), held}, path);
  return absl::OkStatus();
}

void LineScanner::ScanLines(std::string_view lines, const std::string& path) {
  while (pcre2_match(marker_.get(), reinterpret_cast<PCRE2_SPTR>(lines.data()), lines.size(), 0, 0,
                     match_.get(), nullptr) >= 0) {
    const size_t marker = pcre2_get_ovector_pointer(match_.get())[0];
    lines.remove_prefix(EndOfLines(lines.substr(0, marker)));
    const size_t end = lines.find('\n');
    if (const json::Value row = document_.Parse(WithoutByteOrderMark(lines.substr(0, end)))) {
      format_.read(row, tally_);
    } else if (end != std::string_view::npos) {
      ++tally_.damaged_lines;
      tally_.damaged_file = path;
    }
    if (end == std::string_view::npos) return;
    lines.remove_prefix(end + 1);
  }
}

}  // namespace secateur::scan
