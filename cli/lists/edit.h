#pragma once

#include "cli/framework/command.h"
#include "secateur/v1/admin_lists.pb.h"

// What the commands that change lists at once have in common.
namespace secateur::cli {

// --now and --force.
class EditFlags {
 public:
  void Declare(Command command);
  // Also --if-revision and --dry-run.
  void DeclareForOneList(Command command);

  v1::EditOptions Options() const;

  // Says what becomes of running conversations, and of hosts that are away.
  void PrintReach(const v1::Reach& reach) const;

 private:
  bool now_ = false;
  bool force_ = false;
  bool dry_run_ = false;
  std::optional<int64_t> expected_revision_;
};

// One line, if any of the hosts is not connected.
void PrintAway(const v1::Reach& reach);

}  // namespace secateur::cli
