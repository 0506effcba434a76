#include "tests/fuzz/targets/targets.h"

#include <algorithm>
#include <stdexcept>

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include "agent/hostfile/host_file.h"
#include "agent/hostfile/patch.h"
#include "cli/hosts/label_file.h"
#include "cli/reconcile/report.h"
#include "cli/tools/line_scanner.h"
#include "common/rules/selector.h"
#include "server/rollout/plan/schedule.h"

namespace secateur::fuzz {
namespace {

void Transcripts(std::string_view input) {
  static const int file = memfd_create("transcript", MFD_CLOEXEC);
  Require(
      ftruncate(file, 0) == 0 && pwrite(file, input.data(), input.size(), 0) == std::ssize(input),
      "the input can be stored");
  static scan::Tally tally(absl::UnixEpoch());
  static scan::LineScanner scanners[] = {{scan::kClaudeCodeRows, tally, [] {}},
                                         {scan::kCodexRows, tally, [] {}},
                                         {scan::kGeminiCliRows, tally, [] {}},
                                         {scan::kOpencodeRows, tally, [] {}}};
  for (scan::LineScanner& scanner : scanners) {
    tally = scan::Tally(absl::UnixEpoch());
    Require(scanner.Scan(fmt::format("/proc/self/fd/{}", file)).ok(), "damage is not fatal");
  }
}

void YamlPatch(std::string_view input) {
  const std::vector<std::string> remove = {"Workflow", "mcp__x__*"};
  const absl::StatusOr<std::string> patched = agent::WithRemoveList(input, "f", remove);
  if (!patched.ok()) return;
  const absl::StatusOr<agent::HostFile> file = agent::ParseHostFile(*patched, "f");
  Require(file.ok() && std::ranges::is_permutation(file->list.remove(), remove),
          "the patched file says what was asked");
  Require(file->upstreams == agent::ParseHostFile(input, "f").value().upstreams,
          "the rest says what it said");
  Require(agent::WithRemoveList(*patched, "f", remove) == patched,
          "patching again changes nothing");
}

void Selectors(std::string_view input) {
  const absl::StatusOr<Selector> selector = Selector::Parse(input);
  const Labels labels = {{"env", "dev"}, {"ring", "a"}};
  if (selector.ok() && !selector->Matches(labels)) {
    const absl::StatusOr<Selector> term = Selector::Parse(selector->FailingTerm(labels));
    Require(term.ok() && !term->Matches(labels), "the failing term fails by itself");
  }
  if (const auto parsed = ParseLabels(std::vector{std::string(input)}); parsed.ok()) {
    Require(ParseLabels(std::vector{FormatLabels(*parsed)}) == parsed, "labels round-trip");
    Require(ReadFormattedLabels(FormatLabels(*parsed)) == *parsed, "stored labels round-trip");
  }
}

void LabelFile(std::string_view input) {
  const absl::StatusOr<cli::LabelFile> file = cli::ParseLabelFile(input, "f", "");
  if (!file.ok()) return;
  for (const v1::LabelAssignment& assignment : file->request.assignments()) {
    const Labels labels(assignment.labels().begin(), assignment.labels().end());
    const absl::StatusOr<Selector> selector = Selector::Parse(FormatLabels(labels));
    Require(selector.ok() && selector->Matches(labels), "a selector can name what a row sets");
  }
}

// Three lines: the start, the window and the steps.
void Schedules(std::string_view input) {
  const auto line = [&] {
    const std::string_view text = input.substr(0, input.find('\n'));
    input.remove_prefix(std::min(text.size() + 1, input.size()));
    return std::string(text);
  };
  v1::RolloutPlan plan;
  plan.set_tz("Europe/Berlin");
  plan.set_at(line());
  plan.set_window(line());
  for (const std::string& step : rollout::SplitSteps(line())) plan.add_steps(step);
  const absl::Time now = absl::FromUnixSeconds(1'800'000'000);
  const absl::Time start = rollout::StartTime(plan, now).value_or(now);
  Require(start >= now, "a rollout never starts in the past");
  const absl::StatusOr<rollout::Schedule> schedule = rollout::ParseSchedule(plan);
  if (!schedule.ok()) return;
  const absl::Time opens = schedule->window.NextOpen(start);
  Require(opens >= start && schedule->window.Contains(opens), "the window is open when it opens");
  Require(schedule->steps.back().percent == 100, "the last step is everyone");
}

void VendorReports(std::string_view input) {
  reconcile::VendorReport report;
  std::string next_page;
  if (!reconcile::ReadPages(input, report, next_page).ok()) return;
  const auto total = [&] {
    double micros = 0;
    for (const auto& [place, figures] : report.figures) micros += figures.micros;
    return micros;
  };
  const double once = total();
  Require(reconcile::ReadPages(input, report, next_page).ok() && total() == once,
          "a page that is given twice counts once");
}

constexpr Target kTargets[] = {
    {"edit", Edit},
    {"markers", Markers},
    {"compaction", Compaction},
    {"sse", Sse},
    {"websocket", WebSocket},
    {"connect", Connect},
    {"client_hello", ClientHello},
    {"mcp", Mcp},
    {"event_stream", EventStream},
    {"transcripts", Transcripts},
    {"yaml_patch", YamlPatch},
    {"selector", Selectors},
    {"label_file", LabelFile},
    {"schedule", Schedules},
    {"vendor_report", VendorReports},
    {"stored_counts", StoredCounts},
};

}  // namespace

std::span<const Target> Targets() { return kTargets; }

void Require(bool holds, const char* property) {
  if (!holds) throw std::logic_error(fmt::format("does not hold: {}", property));
}

}  // namespace secateur::fuzz
