#include "cli/lists/flags.h"

#include "cli/output/figures.h"
#include "common/base/status.h"
#include "common/base/text.h"
#include "common/rules/list_patch.h"
#include "common/rules/selector.h"

namespace secateur::cli {

void PatchFlags::Declare(Command command) {
  command.Flag("NAME", name_, "The list").Required().ValueName("");
  for (const rules::ListField& field : rules::ListFields()) {
    command.Flag(field.Flag(), replaced_[field.key], std::string(field.help)).ValueName("A,B");
    if (field.also_help.empty()) continue;
    command.Flag(field.Flag("also-"), added_[field.key], std::string(field.also_help))
        .ValueName("A,B");
  }
  command.Flag("--mode", mode_, "enforce cuts; observe only shows what it would save")
      .OneOf({"enforce", "observe"});
  command.Flag("--hosts", hosts_, "Which hosts, such as env=dev,team!=research; \"\" for all")
      .ValueName("SELECTOR");
}

absl::StatusOr<v1::ListPatch> PatchFlags::Patch() const {
  v1::ListPatch patch;
  patch.set_name(name_);
  if (hosts_) {
    RETURN_IF_ERROR(Within("--hosts", Selector::Parse(*hosts_).status()));
    patch.set_hosts(*hosts_);
  }
  if (!mode_.empty()) patch.set_mode(mode_ == "observe" ? v1::MODE_OBSERVE : v1::MODE_ENFORCE);
  for (const rules::ListField& field : rules::ListFields()) {
    // A flag that was given, even as "", replaces its field.
    if (const std::vector<std::string>& values = replaced_.at(field.key); !values.empty()) {
      rules::Replace(patch, field, SplitList(Join(values)));
    }
    if (added_.contains(field.key))
      rules::AlsoAdd(patch, field, SplitList(Join(added_.at(field.key))));
  }
  return patch;
}

void PrintChange(const v1::ListChange& change) {
  const v1::ToolList& list = change.has_after() ? change.after() : change.before();
  const std::string revision = change.has_after() && list.revision() > 0
                                   ? fmt::format(", revision {}", list.revision())
                                   : "";
  const bool same = change.lines().empty();
  fmt::print("list {}{}{}\n", list.name(), revision, same ? ": no change" : "");
  for (const std::string& line : change.lines()) fmt::print("  {}\n", Printable(line));
  if (!same) {
    std::vector<std::string> hosts(change.hosts().begin(), change.hosts().end());
    if (change.host_count() > change.hosts_size()) hosts.emplace_back("...");
    fmt::print("  affects {}{}\n", Counted(change.host_count(), "host"),
               hosts.empty() ? "" : ": " + Printable(Join(hosts)));
  }
  if (!change.note().empty()) fmt::print("  {}\n", Printable(change.note()));
  PrintWarnings(change.review());
}

void PrintWarnings(const v1::Review& review) {
  for (const std::string& warning : review.warnings())
    fmt::print("  warning: {}\n", Printable(warning));
}

}  // namespace secateur::cli
