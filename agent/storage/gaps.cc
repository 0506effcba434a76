#include "agent/storage/gaps.h"

#include <set>
#include <sstream>

#include "common/base/status.h"
#include "common/ledger/times.h"
#include "common/system/files.h"
#include "common/system/log.h"

namespace secateur::agent {
namespace {

// A line for each gap: its start and end in Unix seconds, and its cause.
std::string PathIn(const std::string& data_folder) { return data_folder + "/gaps"; }

int64_t SecondsOf(const std::string& instant) {
  return absl::ToUnixSeconds(
      ledger::ParseInstant(instant, absl::UTCTimeZone()).value_or(absl::UnixEpoch()));
}

}  // namespace

void RecordGap(const std::string& data_folder, absl::Time from, absl::Time to,
               std::string_view cause) {
  const std::string path = PathIn(data_folder);
  const absl::Status written =
      WriteFile(path, fmt::format("{}{} {} {}\n", ReadFile(path).value_or(""),
                                  absl::ToUnixSeconds(from), absl::ToUnixSeconds(to), cause));
  if (!written.ok()) log::Warning("cannot record the gap: {}", Message(written));
}

void FlagGaps(const std::string& data_folder, v1::UsageAnswer& answer) {
  std::istringstream file(ReadFile(PathIn(data_folder)).value_or(""));
  std::set<std::string> causes;
  int64_t from = 0;
  int64_t to = 0;
  for (std::string cause; std::getline(file >> from >> to >> std::ws, cause);) {
    if (to >= SecondsOf(answer.from()) && from < SecondsOf(answer.to())) causes.insert(cause);
  }
  for (const std::string& cause : causes) {
    answer.set_gap_hosts(1);
    answer.add_notes(fmt::format("Figures may be missing: {}.", cause));
  }
}

}  // namespace secateur::agent
