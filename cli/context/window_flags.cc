#include "cli/context/window_flags.h"

namespace secateur::cli {

void DeclareWindow(Command command, v1::UsageQuery& query) {
  command.Flag("--window", *query.mutable_window(),
               "Such as 24h, 7d, today, yesterday, month, last-month or 2027-01");
  command.Flag("--from", *query.mutable_from(), "In place of --window: a date, or a date and time")
      .ValueName("TIME");
  command.Flag("--to", *query.mutable_to(), "The end (default: now); a bare date includes its day")
      .ValueName("TIME");
}

void DeclareZone(Command command, v1::UsageQuery& query) {
  command
      .Flag("--tz", *query.mutable_tz(),
            "The zone of days and times, such as Europe/Berlin (default: UTC)")
      .ValueName("ZONE");
}

}  // namespace secateur::cli
