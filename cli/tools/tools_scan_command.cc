#include <filesystem>

#include <absl/time/clock.h>
#include <unistd.h>

#include "agent/hostfile/host_file.h"
#include "agent/hostfile/patch.h"
#include "cli/connect/client.h"
#include "cli/context/context.h"
#include "cli/tools/proposal.h"
#include "cli/tools/transcripts.h"
#include "common/base/numbers.h"
#include "common/base/status.h"
#include "common/base/text.h"
#include "common/rules/judge.h"
#include "common/rules/lists.h"
#include "common/system/files.h"
#include "secateur/v1/admin_lists.pb.h"

namespace secateur::cli {
namespace {

constexpr int64_t kDefaultDays = 30;

struct Flags {
  std::optional<int64_t> days;
  bool all = false;
  std::vector<std::string> keep;
  std::string dir;
  std::string client = "claude-code";
  std::string write;
  std::string list;
  bool force = false;
  bool json = false;
};

// 0 for all time.
absl::StatusOr<int64_t> DaysOf(const Flags& flags) {
  if (flags.all && flags.days) return Invalid("give --days or --all, not both");
  if (flags.days && *flags.days <= 0) {
    return Invalid(
        "--days must be at least 1: an empty window would find every tool unused. For no window "
        "at all, use --all");
  }
  return flags.all ? 0 : flags.days.value_or(kDefaultDays);
}

absl::Status Read(const Flags& flags, const scan::Layout& layout,
                  const std::vector<std::string>& paths, scan::Tally& tally) {
  std::error_code error;
  if (!flags.dir.empty() && !std::filesystem::exists(flags.dir, error)) {
    return absl::NotFoundError(fmt::format("--dir {}: there is no such folder", flags.dir));
  }
  const bool on_terminal = isatty(STDERR_FILENO) != 0;
  absl::Time next_report = absl::Now() + absl::Milliseconds(100);
  const absl::Status status =
      scan::ReadTranscripts(layout, paths, tally, [&](int64_t read, int64_t total) {
        if (!on_terminal || absl::Now() < next_report) return;
        next_report = absl::Now() + absl::Milliseconds(100);
        fmt::print(stderr, "\rScanning: {} of {} MB", Thousands(read / 1'000'000),
                   Thousands(total / 1'000'000));
      });
  if (on_terminal) fmt::print(stderr, "\r\x1b[K");
  return status;
}

bool Removes(const v1::ToolList& list, const std::string& tool) {
  const v1::ToolList* const lists[] = {&list};
  const rules::Judge judge(lists, {.modes = rules::Modes::kAllEnforced});
  return judge.Of(rules::ToolId(tool)).action == rules::Action::kRemove;
}

// Each returns what it did, as lines.
absl::StatusOr<std::string> Write(const std::string& file, const std::vector<std::string>& remove) {
  absl::StatusOr<std::string> text = ReadFile(file);
  if (absl::IsNotFound(text.status())) text = "";
  RETURN_IF_ERROR(text.status());
  ASSIGN_OR_RETURN(const agent::HostFile before, agent::ParseHostFile(*text, file));
  ASSIGN_OR_RETURN(const std::string patched, agent::WithRemoveList(*text, file, remove));
  if (patched == *text) return fmt::format("{} is up to date.\n", file);
  RETURN_IF_ERROR(WriteFile(file, patched));
  ASSIGN_OR_RETURN(const agent::HostFile after, agent::ParseHostFile(patched, file));
  std::string done = fmt::format(
      "Wrote remove: [{}] to {}; an agent that runs on it needs no restart.\n", Join(remove), file);
  std::vector<std::string> dropped;
  for (const std::string& entry : before.list.remove()) {
    if (Removes(before.list, entry) && !Removes(after.list, entry)) dropped.push_back(entry);
  }
  if (!dropped.empty()) done += "No longer removed: " + Join(dropped) + "\n";
  std::vector<std::string> kept = remove;
  std::erase_if(kept, [&](const std::string& tool) { return Removes(after.list, tool); });
  if (!kept.empty()) done += "Left out because the file keeps them: " + Join(kept) + "\n";
  return done;
}

absl::StatusOr<std::string> Send(const Context& context, const Flags& flags,
                                 const std::vector<std::string>& remove) {
  ASSIGN_OR_RETURN(const auto lists, context.Call<v1::ListListsResponse>(v1::ListListsRequest()));
  v1::SetListRequest request;
  request.mutable_options()->set_expected_revision(0);
  for (const v1::ListInForce& each : lists.lists()) {
    const v1::ToolList& list = each.revision().list();
    if (list.name() != flags.list) continue;
    if (!rules::IsObserved(list)) {
      return absl::FailedPreconditionError(
          fmt::format("list {} is enforced, and a proposal would turn that off; name another list",
                      flags.list));
    }
    request.mutable_options()->set_expected_revision(list.revision());
  }
  v1::ListPatch& patch = *request.mutable_patch();
  patch.set_name(flags.list);
  patch.set_mode(v1::MODE_OBSERVE);
  patch.mutable_remove()->mutable_names()->Assign(remove.begin(), remove.end());
  // The other clients' tools have everyday names, such as `task`, that any program might use.
  if (flags.client != "claude-code") patch.mutable_clients()->add_names(flags.client);
  RETURN_IF_ERROR(context.Call<v1::SetListResponse>(request).status());
  return fmt::format(
      "List {0} now observes them. `secateur usage` shows what it would save, and "
      "`secateur rollout start {0} --mode enforce` acts on it.\n",
      flags.list);
}

absl::Status Refusal(const scan::Tally& tally) {
  constexpr size_t kShown = 5;
  std::vector<std::string> files;
  for (const std::string& file : tally.unknown_files) {
    if (files.size() < kShown) files.push_back("\n  " + Printable(file));
  }
  return absl::FailedPreconditionError(
      "these are of an unknown form; check --client, or use --force to go by the other files:" +
      Join(files, "") + (tally.unknown_files.size() > kShown ? "\n  ..." : ""));
}

absl::Status Run(Flags flags, const Context& context) {
  ASSIGN_OR_RETURN(const connect::Client* client, connect::FindClient(flags.client));
  flags.client = client->name;
  ASSIGN_OR_RETURN(const int64_t days, DaysOf(flags));
  const scan::Layout layout = scan::LayoutOf(flags.client);
  const std::vector<std::string> paths =
      flags.dir.empty() ? layout.default_paths : std::vector{flags.dir};
  scan::Tally tally(days == 0 ? absl::InfinitePast() : absl::Now() - absl::Hours(24) * days);
  RETURN_IF_ERROR(Read(flags, layout, paths, tally));
  const scan::Proposal proposal =
      scan::Propose(flags.client, tally, SplitList(Join(flags.keep)), flags.force);
  const bool proposes = proposal.evidence == scan::Evidence::kEnough;
  if (tally.damaged_lines > 0) {
    fmt::print(stderr, "warning: passed over {} that could not be read, such as in {}\n",
               Counted(tally.damaged_lines, "line"), Printable(tally.damaged_file));
  }
  for (const std::string& entry : proposal.idle_keeps) {
    const auto nearest = Nearest(entry, proposal.remove);
    fmt::print(stderr, "warning: --keep {} matches no tool{}\n", Printable(entry),
               nearest ? fmt::format("; did you mean {}?", *nearest) : "");
  }

  std::string done;
  if (proposes && !flags.write.empty()) {
    ASSIGN_OR_RETURN(done, Write(flags.write, proposal.remove));
  }
  if (proposes && !flags.list.empty()) {
    ASSIGN_OR_RETURN(const std::string sent, Send(context, flags, proposal.remove));
    done += sent;
  }
  const std::string summary = scan::Summary(tally, proposal, paths.front(), days);
  const std::string report = summary + "\n" + scan::Details(tally, proposal);
  if (flags.json) {
    fmt::print("{}\n", scan::ToJson(tally, proposal, summary));
    fmt::print(stderr, "{}", done);
  } else if (!done.empty() || !proposes) {
    fmt::print("{}{}", report, done);
  } else {
    // All of it is YAML, so that it can be saved as a host's file.
    for (size_t at = 0; at < report.size(); at = report.find('\n', at) + 1) {
      fmt::print("# {}\n", report.substr(at, report.find('\n', at) - at));
    }
    fmt::print("{}", agent::PipelineYaml(proposal.remove));
  }
  return proposal.evidence == scan::Evidence::kUnknownFiles ? Refusal(tally) : absl::OkStatus();
}

void Define(Command tools) {
  Command command = tools.Subcommand(
      "scan",
      "Find unused tools in the transcripts that a client has saved\n"
      "Reads the transcripts on this machine, so it needs neither an agent nor a server.");
  auto& flags = command.State<Flags>();
  command.Flag("--days", flags.days, "Count the calls of the last N days (default: 30)")
      .ValueName("N");
  command.Flag("--all", flags.all, "Count every call, however old");
  command.Flag("--keep", flags.keep, "Never propose these: names or globs").ValueName("A,B");
  command.Flag("--client", flags.client, "claude-code, codex, gemini-cli or opencode")
      .ValueName("CLIENT");
  command.Flag("--dir", flags.dir, "The transcripts' folder, if it is not the client's usual one")
      .ValueName("PATH");
  command.Flag("--write", flags.write, "Set the remove list of this host's file, in place")
      .ValueName("CONFIG");
  command.Flag("--list", flags.list, "Send the proposal to the server, as an observed list")
      .ValueName("NAME");
  command.Flag("--force", flags.force,
               "Propose a list even if there are few calls, or some files cannot be read");
  command.Flag("--json", flags.json, "Print JSON");
  const Context& context = Context::Of(command);
  command.Example("secateur tools scan --days 60 --keep WebFetch --write config.yaml");
  command.OnRun([&] { return Run(flags, context); });
}

const Registration kScan("tools", "", Define);

}  // namespace
}  // namespace secateur::cli
