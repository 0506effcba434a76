#include "cli/tools/line_scanner.h"

#include <cstdio>
#include <cstring>
#include <memory>
#include <utility>

#include "common/base/status.h"
#include "common/base/text.h"
#include "common/codec/decoder.h"
#include "common/system/platform.h"

namespace secateur::scan {
namespace {

// Small enough to stay in the processor's cache between the read and the search.
constexpr size_t kBlockBytes = 256 << 10;

// Just past the last line break; 0 if there is none.
size_t EndOfLines(std::string_view text) { return platform::FindLast(text, '\n') + 1; }

}  // namespace

LineScanner::LineScanner(const RowFormat& format, Tally& tally, std::function<void()> on_progress)
    : format_(format), tally_(tally), on_progress_(std::move(on_progress)) {}

absl::Status LineScanner::Scan(const std::string& path) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  if (!file) return errno == ENOENT ? absl::OkStatus() : absl::ErrnoToStatus(errno, path);
  ++tally_.files;
  held_ = 0;
  form_ = Form::kUndecided;
  const std::unique_ptr<codec::Decoder> decoder =
      path.ends_with(".zst") ? codec::Decoder::Create(codec::Coding::kZstd, SIZE_MAX) : nullptr;
  const auto take_decoded = [&](std::string_view piece) {
    std::memcpy(Room(piece.size()), piece.data(), piece.size());
    return Take(piece.size(), path);
  };
  std::string compressed(decoder ? kBlockBytes : 0, '\0');
  for (size_t added = kBlockBytes; added == kBlockBytes; on_progress_()) {
    char* const block = decoder ? compressed.data() : Room(kBlockBytes);
    added = std::fread(block, 1, kBlockBytes, file.get());
    if (std::ferror(file.get()) != 0) return absl::ErrnoToStatus(errno, path);
    tally_.bytes += static_cast<int64_t>(added);
    RETURN_IF_ERROR(
        Within(path, decoder ? decoder->Feed({block, added}, take_decoded) : Take(added, path)));
  }
  if (decoder && !decoder->complete()) return Invalid("{}: the compressed data is cut short", path);
  ScanLines({buffer_.data(), held_}, path);
  if (form_ == Form::kUnknownSoFar) tally_.unknown_files.insert(path);
  return absl::OkStatus();
}

char* LineScanner::Room(size_t size) {
  if (buffer_.size() < held_ + size) buffer_.resize(held_ + size);
  return buffer_.data() + held_;
}

absl::Status LineScanner::Take(size_t size, const std::string& path) {
  const size_t before = std::exchange(held_, held_ + size);
  if (const size_t fresh_end = EndOfLines({buffer_.data() + before, size}); fresh_end > 0) {
    const size_t whole = before + fresh_end;
    ScanLines({buffer_.data(), whole}, path);
    held_ -= whole;
    std::memmove(buffer_.data(), buffer_.data() + whole, held_);
  }
  if (held_ <= kMaxLineBytes) return absl::OkStatus();
  return Invalid("has a line of over {} MiB", kMaxLineBytes >> 20);
}

void LineScanner::ScanLines(std::string_view lines, const std::string& path) {
  while (!lines.empty()) {
    const size_t end = lines.find('\n');
    const std::string_view line = WithoutByteOrderMark(lines.substr(0, end));
    const bool whole = end != std::string_view::npos;
    if (form_ != Form::kKnown) JudgeForm(Trim(line), whole);
    if (format_.may_matter(line)) {
      if (const json::Value row = document_.Parse(line)) {
        format_.read(row, tally_);
      } else if (whole) {
        ++tally_.damaged_lines;
        tally_.damaged_file = path;
        tally_.AddMentions(line);
      }
    }
    if (!whole) return;
    lines.remove_prefix(end + 1);
  }
}

void LineScanner::JudgeForm(std::string_view line, bool whole) {
  const json::Value row = document_.Parse(line);
  const bool being_written = !whole && !row && line.starts_with('{');
  if (line.empty() || being_written) return;
  form_ = format_.is_known(row) ? Form::kKnown : Form::kUnknownSoFar;
}

}  // namespace secateur::scan
