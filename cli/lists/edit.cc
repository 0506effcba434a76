#include "cli/lists/edit.h"

#include <fmt/format.h>

#include "cli/output/figures.h"

namespace secateur::cli {

void EditFlags::Declare(Command command) {
  command.Flag("--now", now_,
               "Also apply it to running conversations, which then pay to rebuild their caches");
  command.Flag("--force", force_,
               "Go ahead even if hosts have recently called a tool that this removes");
}

void EditFlags::DeclareForOneList(Command command) {
  Declare(command);
  command.Flag("--dry-run", dry_run_,
               "Show the change, and whether it would be refused, without making it");
  command
      .Flag("--if-revision", expected_revision_,
            "Refuse unless the list is at revision N; 0 means that it must be new")
      .ValueName("N");
}

v1::EditOptions EditFlags::Options() const {
  v1::EditOptions options;
  options.set_now(now_);
  options.set_force(force_);
  options.set_dry_run(dry_run_);
  if (expected_revision_) options.set_expected_revision(*expected_revision_);
  return options;
}

void EditFlags::PrintReach(const v1::Reach& reach) const {
  if (now_) {
    fmt::print(
        "Running conversations get this now, except {} whose earlier reasoning the provider would "
        "reject with other tools.\n",
        Counted(reach.bound_conversations(), "conversation"));
  } else {
    fmt::print(
        "New conversations get this. Running ones keep their current tools, unless you add "
        "--now.\n");
  }
  PrintAway(reach);
}

void PrintAway(const v1::Reach& reach) {
  if (reach.connected_hosts() == reach.hosts()) return;
  fmt::print("Not connected: {} of {}. Each gets this when it is back.\n",
             Thousands(reach.hosts() - reach.connected_hosts()), Counted(reach.hosts(), "host"));
}

}  // namespace secateur::cli
