#include <cstdio>

#include <absl/time/clock.h>

#include "cli/context/local_api.h"
#include "cli/framework/command.h"
#include "cli/money/activity.h"
#include "common/base/status.h"
#include "common/protos/protojson.h"

namespace secateur::cli {
namespace {

constexpr absl::Duration kPollInterval = absl::Milliseconds(300);

struct Flags {
  int64_t limit = 50;
  bool follow = false;
  bool json = false;
};

absl::Status Print(const v1::Events& events, bool json) {
  for (const v1::Event& event : events.events()) {
    fmt::print("{}", json ? ToJson(event) + "\n" : DescribeEvent(event, absl::LocalTimeZone()));
  }
  return std::fflush(stdout) == 0 ? absl::OkStatus()
                                  : absl::AbortedError("cannot write the output");
}

absl::Status Follow(const LocalApi& api, v1::Events seen, bool json) {
  for (bool away = false;;) {
    absl::SleepFor(kPollInterval);
    auto more = api.Call<v1::Events>(fmt::format("/v1/events?after={}", seen.last_request_id()));
    if (absl::IsUnavailable(more.status())) {
      if (!std::exchange(away, true))
        fmt::print(stderr, "The agent does not answer; waiting for it.\n");
      continue;
    }
    RETURN_IF_ERROR(more.status());
    away = false;
    if (more->since() != seen.since()) {
      // It has restarted, and counts from 1 again.
      seen.set_since(more->since());
      seen.set_last_request_id(0);
      continue;
    }
    const int64_t missed =
        more->events().empty() ? 0 : more->events(0).request_id() - seen.last_request_id() - 1;
    if (missed > 0) fmt::print(stderr, "{} requests went by too fast to show.\n", missed);
    RETURN_IF_ERROR(Print(*more, json));
    seen.set_last_request_id(more->last_request_id());
  }
}

absl::Status Events(const Flags& flags, const LocalApi& api) {
  ASSIGN_OR_RETURN(auto events,
                   api.Call<v1::Events>(fmt::format("/v1/events?limit={}", flags.limit)));
  if (flags.json && !flags.follow) {
    fmt::print("{}\n", ToJson(events));
    return absl::OkStatus();
  }
  if (events.last_request_id() == 0 && !flags.follow) {
    fmt::print(
        "No requests since the agent started. `secateur doctor` says why, if there should be.\n");
    return absl::OkStatus();
  }
  if (!flags.json) fmt::print("{}", EventHeading());
  RETURN_IF_ERROR(Print(events, flags.json));
  return flags.follow ? Follow(api, std::move(events), flags.json) : absl::OkStatus();
}

void DefineEvents(Command command) {
  auto& flags = command.State<Flags>();
  command.Flag("-n,--limit", flags.limit, "How many of the latest requests to show");
  command.Flag("-f,--follow", flags.follow, "Go on to show each request as it ends");
  command.Flag("--json", flags.json, "Print JSON; with --follow, an event a line");
  const LocalApi& api = LocalApi::Of(command);
  command.OnRun([&] { return Events(flags, api); });
}

const Registration kEvents("events", "Show what this host's agent did with each request",
                           DefineEvents);

}  // namespace
}  // namespace secateur::cli
