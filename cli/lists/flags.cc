#include "cli/lists/flags.h"

#include "cli/output/figures.h"
#include "common/base/status.h"
#include "common/base/text.h"
#include "common/rules/selector.h"

namespace secateur::cli {
namespace {

using Strings = google::protobuf::RepeatedPtrField<std::string>;

void AddNames(const std::vector<std::string>& values, Strings& names) {
  for (const std::string& value : values) {
    for (std::string& name : SplitList(value)) names.Add(std::move(name));
  }
}

// A flag that was given, even as "", replaces its field.
void Replace(const std::vector<std::string>& values, v1::Names* (v1::ListPatch::*field)(),
             v1::ListPatch& patch) {
  if (!values.empty()) AddNames(values, *(patch.*field)()->mutable_names());
}

}  // namespace

void PatchFlags::Declare(Command command) {
  const auto names = [&](const char* flag, std::vector<std::string>& values, const char* help) {
    command.Flag(flag, values, help).ValueName("A,B");
  };
  command.Flag("NAME", name_, "The list").Required().ValueName("");
  names("--remove", remove_, "Tools to remove, as names or globs; \"\" for none");
  names("--also-remove", also_remove_, "Tools to remove besides those on the list");
  names("--keep", keep_, "Tools that no list may touch");
  names("--also-keep", also_keep_, "Tools to keep besides those on the list");
  command.Flag("--mode", mode_, "enforce cuts; observe only shows what it would save")
      .OneOf({"enforce", "observe"});
  command.Flag("--hosts", hosts_, "Which hosts, such as env=dev,team!=research; \"\" for all")
      .ValueName("SELECTOR");
  names("--clients", clients_, "Only these clients, such as claude-code; \"\" for all");
  names("--paths", paths_, "Only these request paths; \"\" for every dialect's");
  names("--compact-enums", compact_enums_, "Tools whose anyOf of constants becomes enum");
  names("--compact-patterns", compact_patterns_, "Tools whose schemas lose `pattern`");
}

absl::StatusOr<v1::ListPatch> PatchFlags::Patch() const {
  v1::ListPatch patch;
  patch.set_name(name_);
  if (hosts_) {
    RETURN_IF_ERROR(Within("--hosts", Selector::Parse(*hosts_).status()));
    patch.set_hosts(*hosts_);
  }
  if (!mode_.empty()) patch.set_mode(mode_ == "observe" ? v1::MODE_OBSERVE : v1::MODE_ENFORCE);
  Replace(clients_, &v1::ListPatch::mutable_clients, patch);
  Replace(remove_, &v1::ListPatch::mutable_remove, patch);
  Replace(keep_, &v1::ListPatch::mutable_keep, patch);
  Replace(paths_, &v1::ListPatch::mutable_paths, patch);
  Replace(compact_enums_, &v1::ListPatch::mutable_compact_enums, patch);
  Replace(compact_patterns_, &v1::ListPatch::mutable_compact_patterns, patch);
  AddNames(also_remove_, *patch.mutable_also_remove());
  AddNames(also_keep_, *patch.mutable_also_keep());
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
}

}  // namespace secateur::cli
