#include <absl/time/clock.h>

#include "cli/context/ask_usage.h"
#include "cli/context/vendor_api.h"
#include "cli/context/window_flags.h"
#include "cli/framework/command.h"
#include "cli/reconcile/compare.h"
#include "cli/reconcile/text.h"
#include "common/base/status.h"
#include "common/base/text.h"
#include "common/http/message/url.h"
#include "common/ledger/plan.h"
#include "common/protos/protojson.h"
#include "common/system/files.h"

namespace secateur::cli {
namespace {

constexpr int kDiffersExitCode = 3;
constexpr int kMostDays = 400;

struct VendorFacts {
  reconcile::Vendor vendor;
  const char* name;
  const char* host;
  const char* key_variable;
};

constexpr VendorFacts kAnthropic = {reconcile::Vendor::kAnthropic, "Anthropic", "api.anthropic.com",
                                    "ANTHROPIC_ADMIN_KEY"};
constexpr VendorFacts kOpenAi = {reconcile::Vendor::kOpenAi, "OpenAI", "api.openai.com",
                                 "OPENAI_ADMIN_KEY"};

struct Flags {
  std::string vendor;
  v1::UsageQuery window;
  std::vector<std::string> files;
  std::string save;
  std::string url;
  std::vector<std::string> endpoints;
  std::string hosts;
  bool local = false;
  bool all = false;
  bool json = false;
};

absl::StatusOr<reconcile::Days> DaysOf(v1::UsageQuery window) {
  if (window.ByteSizeLong() == 0) window.set_window("last-month");
  window.set_resolution("total");
  ASSIGN_OR_RETURN(const ledger::UsagePlan plan, ledger::PlanUsage(window, absl::Now(), {}));
  const auto day = [](int64_t time) {
    return absl::ToCivilDay(std::min(absl::FromUnixSeconds(time), absl::Now()),
                            absl::UTCTimeZone());
  };
  const reconcile::Days days{day(plan.edges.front()), day(plan.edges.back() - 1) + 1};
  if (days.end - days.first > kMostDays) return Invalid("reconcile at most {} days", kMostDays);
  return days;
}

absl::StatusOr<reconcile::VendorReport> GetReport(const Flags& flags, const VendorFacts& facts,
                                                  const reconcile::Days& days) {
  reconcile::VendorReport report;
  std::string next_page;
  for (const std::string& file : flags.files) {
    ASSIGN_OR_RETURN(const std::string text, ReadFile(file));
    RETURN_IF_ERROR(Within(file, reconcile::ReadPages(text, report, next_page)));
  }
  if (!flags.files.empty()) {
    RETURN_IF_ERROR(Within(Join(flags.files), reconcile::CheckSaved(report, facts.vendor, days)));
    return report;
  }
  std::string url = flags.url.empty() ? std::string("https://") + facts.host : flags.url;
  if (url.ends_with('/')) url.pop_back();
  ASSIGN_OR_RETURN(const std::string key, KeyFor(url, facts.key_variable));
  ASSIGN_OR_RETURN(const std::string pages, reconcile::Download({facts.vendor, url, key}, days));
  if (!flags.save.empty()) RETURN_IF_ERROR(WriteFile(flags.save, pages));
  RETURN_IF_ERROR(reconcile::ReadPages(pages, report, next_page));
  return report;
}

// Returns whether the two match.
absl::StatusOr<bool> Reconcile(const Flags& flags, const Context& context, const LocalApi& api) {
  if (!flags.files.empty() && !flags.save.empty())
    return Invalid("give --file or --save, not both");
  const VendorFacts& facts = EqualsIgnoringCase(flags.vendor, "openai") ? kOpenAi : kAnthropic;
  std::vector<std::string> endpoints = {facts.host, std::string("*.") + facts.host};
  if (!flags.url.empty()) {
    ASSIGN_OR_RETURN(const http::Url url, http::ParseUrl(flags.url));
    endpoints.push_back(url.address.host);
  }
  for (const std::string& endpoint : flags.endpoints) endpoints.push_back(Lowercase(endpoint));
  ASSIGN_OR_RETURN(const reconcile::Days days, DaysOf(flags.window));
  v1::UsageQuery query = reconcile::QueryFor(days);
  query.set_hosts(flags.hosts);
  ASSIGN_OR_RETURN(const v1::UsageAnswer ledger, AskUsage(query, flags.local, context, api));
  ASSIGN_OR_RETURN(const reconcile::VendorReport report, GetReport(flags, facts, days));

  v1::Reconciliation result = reconcile::Compare(report, ledger, days, endpoints);
  result.set_vendor(facts.name);
  if (days.end > absl::ToCivilDay(absl::Now(), absl::UTCTimeZone())) {
    result.add_notes("Today is not over, and the vendor's figures for it lag.");
  }
  fmt::print("{}", flags.json ? ToJson(result) + "\n" : reconcile::Describe(result, flags.all));
  return result.matches();
}

void DefineReconcile(Command command) {
  auto& flags = command.State<Flags>();
  command
      .Flag("VENDOR", flags.vendor, "Its admin key is in ANTHROPIC_ADMIN_KEY or OPENAI_ADMIN_KEY")
      .OneOf({"anthropic", "openai"})
      .Required();
  DeclareWindow(command, flags.window);
  command.Flag("--file", flags.files, "Read the vendor's reports from here; no key is needed")
      .ValueName("FILE");
  command.Flag("--save", flags.save, "Also keep the vendor's reports here, for --file")
      .ValueName("FILE");
  command.Flag("--url", flags.url, "Where the vendor's API is, if not at its usual address");
  command.Flag("--endpoint", flags.endpoints, "Also count this gateway, which the vendor bills")
      .ValueName("HOST")
      .CommaSeparated();
  command.Flag("--hosts", flags.hosts, "Only the hosts that use this organisation's keys")
      .ValueName("SELECTOR");
  command.Flag("--all", flags.all, "Also show the days that match");
  command.Flag("--local", flags.local,
               "Use this host's agent's ledger, as when there is no server");
  command.Flag("--json", flags.json, "Print JSON");
  const Context& context = Context::Of(command);
  const LocalApi& api = LocalApi::Of(command);
  command.Example(
      "secateur reconcile anthropic --window 2027-01    # exit code 0: a match; 3: none");
  command.OnRun([&, command]() -> absl::Status {
    ASSIGN_OR_RETURN(const bool matches, Reconcile(flags, context, api));
    if (!matches) command.SetExitCode(kDiffersExitCode);
    return absl::OkStatus();
  });
}

const Registration kReconcile(
    "reconcile",
    "Compare recorded spend with a vendor's own report\n"
    "Shows, by day and model, what matches, what the fleet never saw, and what is priced "
    "differently. The default period is last month. The admin key is sent only to the vendor.",
    DefineReconcile);

}  // namespace
}  // namespace secateur::cli
