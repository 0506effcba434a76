#include "cli/tools/transcripts.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <future>
#include <list>
#include <set>
#include <thread>
#include <utility>
#include <vector>

#include <sqlite3.h>

#include "cli/tools/line_scanner.h"
#include "common/base/status.h"

namespace secateur::scan {
namespace {

namespace fs = std::filesystem;

constexpr unsigned kMostThreads = 8;

fs::path FolderFrom(const char* variable, const char* below_home) {
  const auto get = [](const char* name) {
    const char* value = std::getenv(name);
    return fs::path(value == nullptr ? "" : value);
  };
  return get(variable).empty() ? get("HOME") / below_home : get(variable);
}

struct Found {
  std::vector<fs::path> files;
  int64_t bytes = 0;
};

// Codex compresses the sessions that have been idle for some days.
bool IsJsonLines(std::string_view name) {
  return name.ends_with(".jsonl") || name.ends_with(".jsonl.zst");
}

// Its folder also holds checkouts of the user's projects.
bool IsOpencodes(std::string_view name) {
  return name.starts_with("opencode") && name.ends_with(".db");
}

// Follows links, and enters no folder twice.
absl::Status FindFiles(const fs::path& root, bool (*is_transcript)(std::string_view name),
                       Found& found) try {
  const auto add = [&](const fs::directory_entry& file) {
    found.files.push_back(file.path());
    std::error_code gone;
    const uintmax_t size = file.file_size(gone);
    if (!gone) found.bytes += static_cast<int64_t>(size);
  };
  if (fs::is_regular_file(root)) add(fs::directory_entry(root));
  if (!fs::is_directory(root)) return absl::OkStatus();
  std::set<fs::path> entered = {fs::canonical(root)};
  for (fs::recursive_directory_iterator entry(root,
                                              fs::directory_options::follow_directory_symlink);
       entry != end(entry); ++entry) {
    if (entry->is_directory() && !entered.insert(fs::canonical(*entry)).second) {
      entry.disable_recursion_pending();
    }
    if (is_transcript(entry->path().filename().native()) && entry->is_regular_file()) add(*entry);
  }
  return absl::OkStatus();
} catch (const fs::filesystem_error& error) {
  return absl::ErrnoToStatus(error.code().value(),
                             error.path1().empty() ? root.string() : error.path1().string());
}

// Not through common/sql, whose connections set the journal mode: this file is not ours to write.
absl::Status ReadOpencode(const std::string& path, Tally& tally) {
  sqlite3* handle = nullptr;
  int code = sqlite3_open_v2(path.c_str(), &handle, SQLITE_OPEN_READONLY, nullptr);
  const std::unique_ptr<sqlite3, int (*)(sqlite3*)> database(handle, sqlite3_close);
  sqlite3_busy_timeout(handle, 5000);
  sqlite3_stmt* query = nullptr;
  if (code == SQLITE_OK) {
    code = sqlite3_prepare_v2(handle, "SELECT data FROM part WHERE time_created >= ?", -1, &query,
                              nullptr);
  }
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement(query, sqlite3_finalize);
  if (code == SQLITE_OK) code = sqlite3_bind_int64(query, 1, absl::ToUnixMillis(tally.since()));
  json::Document document;
  while (code == SQLITE_OK && sqlite3_step(query) == SQLITE_ROW) {
    const auto* data = static_cast<const char*>(sqlite3_column_blob(query, 0));
    const int size = sqlite3_column_bytes(query, 0);
    tally.bytes += size;
    const json::Value part = document.Parse({data, static_cast<size_t>(size)});
    if (part["type"].Is("tool")) tally.AddCall(part["callID"].String(), part["tool"].String());
  }
  ++tally.files;
  if (sqlite3_errcode(handle) == SQLITE_DONE) return absl::OkStatus();
  return Invalid("{}: cannot be read as opencode's database: {}", path, sqlite3_errmsg(handle));
}

// Each thread takes the next file into a tally of its own.
absl::Status ReadJsonLines(const RowFormat& format, const Found& found, Tally& tally,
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
      status = scanner.Scan(found.files[index]);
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

std::vector<std::string> DefaultFolders(const std::string& client) {
  if (client == "codex") {
    const fs::path home = FolderFrom("CODEX_HOME", ".codex");
    return {home / "sessions", home / "archived_sessions"};
  }
  if (client == "gemini-cli") return {FolderFrom("GEMINI_CLI_HOME", "") / ".gemini/tmp"};
  if (client == "opencode") return {FolderFrom("XDG_DATA_HOME", ".local/share") / "opencode"};
  return {FolderFrom("CLAUDE_CONFIG_DIR", ".claude") / "projects"};
}

absl::Status ReadTranscripts(const std::string& client, const std::vector<std::string>& paths,
                             Tally& tally, const Progress& on_progress) {
  Found found;
  for (const std::string& path : paths) {
    RETURN_IF_ERROR(FindFiles(path, client == "opencode" ? IsOpencodes : IsJsonLines, found));
  }
  if (client == "opencode") {
    for (const fs::path& file : found.files) RETURN_IF_ERROR(ReadOpencode(file, tally));
    return absl::OkStatus();
  }
  const RowFormat& format = client == "codex"        ? kCodexRows
                            : client == "gemini-cli" ? kGeminiCliRows
                                                     : kClaudeCodeRows;
  return ReadJsonLines(format, found, tally, on_progress);
}

}  // namespace secateur::scan
