#include <set>

#include <absl/strings/ascii.h>

#include "cli/context/operator.h"
#include "cli/lists/edit.h"
#include "cli/lists/flags.h"
#include "cli/lists/fleet_file.h"
#include "cli/output/figures.h"
#include "cli/output/table.h"
#include "common/base/text.h"
#include "common/protos/enum_words.h"
#include "common/rules/list_patch.h"

namespace secateur::cli {
namespace {

constexpr size_t kNamesShown = 4;

std::string Brief(std::vector<std::string> names) {
  if (const size_t all = names.size(); all > kNamesShown) {
    names.resize(kNamesShown);
    names.push_back(fmt::format("+{}", all - kNamesShown));
  }
  return names.empty() ? "-" : Join(names);
}

// The columns for lists' fields: `remove` and `keep`, and any other that one of the lists uses.
class FieldColumns {
 public:
  void Notice(const v1::ToolList& list) {
    for (const rules::ListField& field : rules::ListFields()) {
      if (!field.Of(list).empty()) keys_.insert(field.key);
    }
  }

  std::vector<Table::Column> After(std::vector<Table::Column> columns) const {
    for (const rules::ListField& field : rules::ListFields()) {
      if (keys_.contains(field.key))
        columns.push_back({absl::AsciiStrToUpper(std::string(field.key))});
    }
    return columns;
  }

  std::vector<std::string> After(std::vector<std::string> cells, const v1::ToolList& list) const {
    for (const rules::ListField& field : rules::ListFields()) {
      if (keys_.contains(field.key)) cells.push_back(Brief(field.Of(list)));
    }
    return cells;
  }

 private:
  std::set<std::string_view> keys_ = {"remove", "keep"};
};

void PrintHalt(v1::Halt halt) {
  if (halt == v1::HALT_UNSPECIFIED) return;
  fmt::print("\nThe fleet is halted, so no list cuts. `secateur halt --undo` ends that.\n");
}

bool HasNone(const v1::ListListsResponse& response) {
  return response.lists().empty() && response.in_rollout().empty();
}

void PrintLists(const v1::ListListsResponse& response) {
  FieldColumns fields;
  for (const v1::ListInForce& entry : response.lists()) fields.Notice(entry.revision().list());
  for (const v1::ListInRollout& coming : response.in_rollout()) fields.Notice(coming.list());
  Table table(fields.After(
      {{"NAME"}, {"REVISION", Table::kNumber}, {"MODE"}, {"SELECTOR"}, {"HOSTS", Table::kNumber}}));
  for (const v1::ListInForce& entry : response.lists()) {
    const v1::ToolList& list = entry.revision().list();
    table.AddRow(fields.After({list.name(), std::to_string(list.revision()), rules::ModeText(list),
                               rules::HostsText(list), Thousands(entry.host_count())},
                              list));
  }
  for (const v1::ListInRollout& coming : response.in_rollout()) {
    const v1::ToolList& list = coming.list();
    table.AddRow(fields.After({list.name(), fmt::format("rollout {}", coming.rollout()),
                               rules::ModeText(list), rules::HostsText(list),
                               fmt::format("{} of {}", Thousands(coming.enforcing_hosts()),
                                           Thousands(coming.host_count()))},
                              list));
  }
  fmt::print("{}", HasNone(response)
                       ? "There is no list yet. `secateur tools recommend` proposes one, and "
                         "`secateur lists set NAME --remove A,B` makes it.\n"
                       : table.Text());
  PrintHalt(response.halt());
}

void PrintWhole(const v1::ListListsResponse& response) {
  if (HasNone(response)) return PrintLists(response);
  for (const v1::ListInForce& entry : response.lists()) {
    const v1::ListRevision& revision = entry.revision();
    fmt::print("# revision {}, by {} at {}; matches {}\n{}", revision.list().revision(),
               Printable(revision.author()), LocalTime(revision.create_time()),
               Counted(entry.host_count(), "host"), FormatList(revision.list()));
  }
  for (const v1::ListInRollout& coming : response.in_rollout()) {
    fmt::print("# rollout {}, by {}, {} list {}; it is on {} of {}\n{}", coming.rollout(),
               Printable(coming.author()), coming.is_new() ? "is bringing in" : "is changing",
               coming.list().name(), Thousands(coming.enforcing_hosts()),
               Counted(coming.host_count(), "host"),
               coming.is_new() ? FormatList(coming.list()) : "");
  }
  PrintHalt(response.halt());
}

void PrintHistory(const v1::ListRevisionsResponse& response) {
  Table table({{"REVISION", Table::kNumber},
               {"FROM", Table::kNumber},
               {"TIME"},
               {"AUTHOR"},
               {"STATE"},
               {"CHANGE"},
               {"NOTE"}});
  for (const v1::ListRevision& revision : response.revisions()) {
    table.AddRow({std::to_string(revision.list().revision()),
                  revision.parent() == 0 ? "-" : std::to_string(revision.parent()),
                  LocalTime(revision.create_time()), revision.author(),
                  revision.deleted()
                      ? "deleted"
                      : EnumWords(v1::RevisionState_Name(revision.state()), "REVISION_STATE_"),
                  Brief({revision.differences().begin(), revision.differences().end()}),
                  revision.note()});
  }
  fmt::print("{}", table.Text());
}

template <typename Response>
absl::Status Edit(const Operator& server, const EditFlags& flags, auto request) {
  *request.mutable_options() = flags.Options();
  return server.Ask<Response>(request, [&](const Response& response) {
    PrintChange(response.change());
    const v1::ListChange& change = response.change();
    if (request.options().dry_run()) {
      const bool forced = request.options().force() && change.review().needs_force();
      if (!change.review().refusal().empty() && !forced) {
        fmt::print("  this would be refused: {}\n", Printable(change.review().refusal()));
      }
      fmt::print("A dry run, so nothing is stored.\n");
    } else if (!rules::SameContents(change.before(), change.after()) || request.options().now()) {
      flags.PrintReach(response.reach());
    }
  });
}

void DefineSet(Command command, Operator& server) {
  auto& patch = command.State<PatchFlags>();
  auto& edit = command.State<EditFlags>();
  patch.Declare(command);
  edit.DeclareForOneList(command);
  server.Declare(command);
  command.Example("secateur lists set laptops --hosts env=dev --remove Workflow,'mcp__notion__*'");
  command.OnRun([&]() -> absl::Status {
    v1::SetListRequest request;
    ASSIGN_OR_RETURN(*request.mutable_patch(), patch.Patch());
    return Edit<v1::SetListResponse>(server, edit, request);
  });
}

void DefineShow(Command command, Operator& server) {
  auto& request = command.State<v1::ListListsRequest>();
  command.Flag("NAME", *request.mutable_name(), "The list (default: all)").ValueName("");
  server.Declare(command);
  command.OnRun([&] { return server.Ask<v1::ListListsResponse>(request, PrintWhole); });
}

void DefineHistory(Command command, Operator& server) {
  auto& request = command.State<v1::ListRevisionsRequest>();
  command.Flag("NAME", *request.mutable_name(), "The list").Required().ValueName("");
  server.Declare(command);
  command.OnRun([&] { return server.AskAll<v1::ListRevisionsResponse>(request, PrintHistory); });
}

void DefineRollback(Command command, Operator& server) {
  auto& request = command.State<v1::RollBackListRequest>();
  auto& revision = command.State<std::optional<int64_t>>();
  auto& edit = command.State<EditFlags>();
  command.Flag("NAME", *request.mutable_name(), "The list").Required().ValueName("");
  command.Flag("REVISION,--to", revision, "The revision to go back to (default: the one before)")
      .ValueName("N");
  edit.DeclareForOneList(command);
  server.Declare(command);
  command.Example("secateur lists rollback laptops --to 3");
  command.OnRun([&] {
    request.set_revision(revision.value_or(0));
    return Edit<v1::RollBackListResponse>(server, edit, request);
  });
}

void DefineDelete(Command command, Operator& server) {
  auto& request = command.State<v1::DeleteListRequest>();
  auto& edit = command.State<EditFlags>();
  command.Flag("NAME", *request.mutable_name(), "The list").Required().ValueName("");
  edit.DeclareForOneList(command);
  server.Declare(command);
  command.OnRun([&] { return Edit<v1::DeleteListResponse>(server, edit, request); });
}

void Define(Command command) {
  Operator& server = Operator::Of(command);
  command.OnRun(
      [&] { return server.Ask<v1::ListListsResponse>(v1::ListListsRequest(), PrintLists); });
  DefineSet(
      command.Subcommand("set",
                         "Create or change a list\n"
                         "Each flag replaces one field of the list and leaves the others as they "
                         "are. The --also flags add to a field. New conversations get the change "
                         "at once; running ones keep the tools that they began with."),
      server);
  DefineShow(command.Subcommand("show", "Print a list in full"), server);
  DefineHistory(command.Subcommand("history", "Show a list's revisions"), server);
  DefineRollback(command.Subcommand("rollback", "Go back to an earlier revision"), server);
  DefineDelete(command.Subcommand("delete", "Delete a list; its history stays"), server);
}

const Registration kLists("lists",
                          "Show and change the lists that say which tools to cut\n"
                          "A list names tools to remove, defer or compact, and the hosts that it "
                          "applies to. Each change makes a new revision, which can be rolled back.",
                          Define);

}  // namespace
}  // namespace secateur::cli
