#include "cli/tools/transcripts.h"

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <fstream>
#include <future>
#include <list>
#include <set>
#include <thread>
#include <utility>

#include "cli/tools/line_scanner.h"
#include "cli/tools/opencode_database.h"
#include "common/base/status.h"
#include "common/base/text.h"
#include "common/system/files.h"

namespace secateur::scan {
namespace {

namespace fs = std::filesystem;

constexpr unsigned kMostThreads = 8;
// How much of a file is looked at when its name says nothing.
constexpr size_t kSampledBytes = 1 << 20;
// How SQLite, gzip, zstd, xz, bzip2 and zip files begin.
constexpr std::string_view kContainers[] = {"SQLite format 3", "\x1f\x8b", "\x28\xb5\x2f\xfd",
                                            "\3757zXZ",        "BZh9",     "PK\3\4"};

struct Found {
  std::vector<std::pair<fs::path, FileKind>> files;
  int64_t bytes = 0;
  std::set<fs::path> entered;
};

// A folder's name is only a hint: Gemini CLI names some after the user's projects.
bool IsSkipped(const fs::path& folder, const Layout& layout) {
  return std::ranges::count(layout.skipped_folders, folder.filename().native()) > 0 &&
         !fs::exists(folder / "chats");
}

// Follows links, and enters no folder twice.
absl::Status FindFiles(const fs::path& root, const Layout& layout, Found& found) try {
  const auto add = [&](const fs::directory_entry& file, FileKind kind) {
    std::error_code gone;
    const uintmax_t size = file.file_size(gone);
    if (gone) return;
    found.files.emplace_back(file.path(), kind);
    found.bytes += static_cast<int64_t>(size);
  };
  if (!fs::exists(root) || !found.entered.insert(fs::canonical(root)).second) {
    return absl::OkStatus();
  }
  if (!fs::is_directory(root)) {
    // One that is asked for by name is a transcript, whatever it is called.
    const FileKind usual =
        &layout.rows == &kOpencodeRows ? FileKind::kDatabase : FileKind::kJsonLines;
    const FileKind kind = layout.kind_of(root);
    add(fs::directory_entry(root), kind == FileKind::kOther ? usual : kind);
    return absl::OkStatus();
  }
  for (fs::recursive_directory_iterator entry(root,
                                              fs::directory_options::follow_directory_symlink);
       entry != end(entry); ++entry) {
    if (entry->is_directory()) {
      if (IsSkipped(*entry, layout) || !found.entered.insert(fs::canonical(*entry)).second) {
        entry.disable_recursion_pending();
      }
    } else if (entry->is_regular_file() && !entry->path().filename().native().starts_with('.')) {
      const FileKind kind = layout.kind_of(*entry);
      if (kind == FileKind::kJsonLines || !found.entered.contains(fs::canonical(*entry)))
        add(*entry, kind);
    }
  }
  return absl::OkStatus();
} catch (const fs::filesystem_error& error) {
  return absl::ErrnoToStatus(error.code().value(),
                             error.path1().empty() ? root.string() : error.path1().string());
}

bool MayHoldCalls(const fs::path& file, const RowFormat& format) {
  // SQLite reads these with their database.
  if (file.extension().native().ends_with("-wal")) return false;
  std::ifstream stream(file, std::ios::binary);
  std::error_code gone;
  std::string sample(std::min<uintmax_t>(fs::file_size(file, gone), kSampledBytes), '\0');
  stream.read(sample.data(), std::ssize(sample));
  return sample.find(format.call_marker) != std::string::npos ||
         std::ranges::any_of(kContainers, [&](auto start) { return sample.starts_with(start); });
}

absl::Status ReadJson(const fs::path& file, const RowFormat& format, Tally& tally) {
  const absl::StatusOr<std::string> text = ReadFile(file);
  if (absl::IsNotFound(text.status())) return absl::OkStatus();
  RETURN_IF_ERROR(text.status());
  ++tally.files;
  tally.bytes += std::ssize(*text);
  json::Document document;
  const json::Value root = document.Parse(WithoutByteOrderMark(*text));
  format.read(root, tally);
  if (!text->empty() && !format.is_known(root)) tally.unknown_files.insert(file);
  return absl::OkStatus();
}

absl::Status ReadOne(const fs::path& file, FileKind kind, const RowFormat& format,
                     LineScanner& scanner, Tally& tally) {
  if (kind == FileKind::kJsonLines) return scanner.Scan(file);
  if (kind == FileKind::kJson) return ReadJson(file, format, tally);
  if (kind == FileKind::kDatabase) return ReadOpencodeDatabase(file, tally);
  if (kind == FileKind::kUnknown || MayHoldCalls(file, format)) tally.unknown_files.insert(file);
  return absl::OkStatus();
}

// Each thread takes the next file into a tally of its own.
absl::Status ReadAll(const RowFormat& format, const Found& found, Tally& tally,
                     const Progress& on_progress) {
  std::atomic<size_t> next = 0;
  std::atomic<int64_t> read = 0;
  const auto work = [&](Tally& own, bool reports) {
    int64_t counted = 0;
    LineScanner scanner(format, own, [&] {
      read += own.bytes - std::exchange(counted, own.bytes);
      if (reports) on_progress(read, found.bytes);
    });
    absl::Status status;
    for (size_t index = 0; status.ok() && (index = next++) < found.files.size();) {
      const auto& [file, kind] = found.files[index];
      status = ReadOne(file, kind, format, scanner, own);
    }
    return status;
  };
  std::list<Tally> tallies;
  std::vector<std::future<absl::Status>> helpers;
  while (helpers.size() + 1 < std::min(std::thread::hardware_concurrency(), kMostThreads)) {
    helpers.push_back(
        std::async(std::launch::async, work, std::ref(tallies.emplace_back(tally.since())), false));
  }
  absl::Status status = work(tally, true);
  for (std::future<absl::Status>& helper : helpers) status.Update(helper.get());
  for (const Tally& other : tallies) tally.Merge(other);
  return status;
}

}  // namespace

absl::Status ReadTranscripts(const Layout& layout, const std::vector<std::string>& paths,
                             Tally& tally, const Progress& on_progress) {
  Found found;
  // A file that is named goes first, so that it is not also met in its folder.
  for (auto path = paths.rbegin(); path != paths.rend(); ++path) {
    RETURN_IF_ERROR(FindFiles(*path, layout, found));
  }
  return ReadAll(layout.rows, found, tally, on_progress);
}

}  // namespace secateur::scan
