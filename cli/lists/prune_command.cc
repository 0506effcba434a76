#include <algorithm>
#include <cstdio>

#include <boost/json/serialize.hpp>
#include <boost/json/value_from.hpp>

#include "agent/dialect/api_path.h"
#include "agent/edit/prune.h"
#include "cli/framework/command.h"
#include "cli/output/figures.h"
#include "common/base/status.h"
#include "common/base/text.h"
#include "common/rules/fields.h"
#include "common/rules/lists.h"
#include "common/system/files.h"

namespace secateur::cli {
namespace {

struct Flags {
  std::string file;
  std::vector<std::string> remove;
  std::vector<std::string> defer;
  std::vector<std::string> keep;
  std::vector<std::string> compact;
  std::string path;
  bool json = false;
};

absl::StatusOr<v1::ListSet> ListsOf(const Flags& flags) {
  v1::ListSet lists;
  v1::ToolList& list = *lists.add_lists();
  list.set_name("prune");
  for (std::string& name : SplitList(Join(flags.remove))) list.add_remove(std::move(name));
  for (std::string& name : SplitList(Join(flags.defer))) list.add_defer(std::move(name));
  for (std::string& name : SplitList(Join(flags.keep))) list.add_keep(std::move(name));
  for (const std::string& rewrite : flags.compact) {
    if (rewrite == "enums") list.mutable_compact()->add_enums("*");
    if (rewrite == "patterns") list.mutable_compact()->add_patterns("*");
    if (rewrite == "schemas") list.mutable_compact()->add_schemas("*");
  }
  RETURN_IF_ERROR(rules::Validate(list));
  return lists;
}

void PrintNames(std::string_view label, const std::vector<std::string>& names) {
  if (!names.empty()) fmt::print(stderr, "{}: {}\n", label, Printable(Join(names)));
}

void PrintSummary(const agent::Pruned& pruned, int64_t before, const v1::ToolList& list) {
  if (pruned.fail_open != agent::FailOpen::kNone) {
    fmt::print(stderr, "forwarded untouched: {}\n", NameOf(pruned.fail_open));
    return;
  }
  const int64_t after = std::ssize(pruned.body);
  fmt::print(stderr, "{}: {} of {} tools removed, {} -> {} bytes\n", pruned.dialect,
             pruned.removed.size(), pruned.offered.size(), Thousands(before), Thousands(after));
  PrintNames("removed", pruned.removed);
  PrintNames("deferred", pruned.deferred);
  if (pruned.could_not_defer) {
    fmt::print(stderr,
               "nothing is deferred: the request has no tool that loads others, or its model "
               "cannot load tools\n");
  }
  PrintNames("compacted", pruned.compacted);
  PrintNames(
      "kept, because the request forces them, refers to them, defers them or needs them for other "
      "tools",
      pruned.stayed);
  std::vector<std::string> names;
  for (const rules::ToolId& tool : pruned.offered) names.push_back(tool.full());
  for (const std::string& entry : list.remove()) {
    if (rules::MatchesAny(entry, pruned.offered)) continue;
    const std::optional<std::string> nearest = Nearest(entry, names);
    fmt::print(stderr, "not in this request: {}{}\n", entry,
               nearest ? fmt::format(" (did you mean {}?)", Printable(*nearest)) : "");
  }
}

void PrintJsonSummary(const agent::Pruned& pruned, int64_t before) {
  const boost::json::object summary = {
      {"dialect", pruned.dialect},
      {"bytesBefore", before},
      {"bytesAfter", pruned.body.size()},
      {"toolsOffered", pruned.offered.size()},
      {"removed", boost::json::value_from(pruned.removed)},
      {"deferred", boost::json::value_from(pruned.deferred)},
      {"compacted", boost::json::value_from(pruned.compacted)},
      {"kept", boost::json::value_from(pruned.stayed)},
      {"failOpen", NameOf(pruned.fail_open)},
  };
  fmt::print(stderr, "{}\n", boost::json::serialize(summary));
}

absl::Status Run(const Flags& flags) {
  ASSIGN_OR_RETURN(const v1::ListSet lists, ListsOf(flags));
  ASSIGN_OR_RETURN(const std::string text, ReadFile(flags.file == "-" ? "/dev/stdin" : flags.file));
  const std::string_view path = std::string_view(flags.path).substr(0, flags.path.find('?'));
  const agent::ApiPath api = agent::ApiPathOf(path);
  const std::string_view body = WithoutByteOrderMark(text);
  const agent::Pruned pruned =
      api.dialect == nullptr && !path.empty()
          ? agent::Pruned{.body = std::string(body),
                          .fail_open = agent::FailOpen::kNotAnInferencePath}
          : agent::Prune(body, api.dialect, lists, api.model);

  if (std::fwrite(pruned.body.data(), 1, pruned.body.size(), stdout) != pruned.body.size() ||
      std::fflush(stdout) != 0) {
    return absl::ErrnoToStatus(errno, "standard output");
  }
  if (flags.json) {
    PrintJsonSummary(pruned, std::ssize(body));
  } else {
    PrintSummary(pruned, std::ssize(body), lists.lists(0));
  }
  return absl::OkStatus();
}

void Define(Command command) {
  auto& flags = command.State<Flags>();
  command.Flag("FILE", flags.file, "A request body; - for standard input").ValueName("").Required();
  command.Flag("--remove", flags.remove, "Tools to remove: names or globs").ValueName("A,B");
  command
      .Flag("--defer", flags.defer,
            "Tools to defer; the request must have a tool that can load them")
      .ValueName("A,B");
  command.Flag("--keep", flags.keep, "Tools to leave as they are").ValueName("A,B");
  command.Flag("--compact", flags.compact, "How to shorten the schemas of the remaining tools")
      .CommaSeparated()
      .OneOf({"enums", "patterns", "schemas"});
  command
      .Flag("--path", flags.path,
            "The request's URL path, which tells the API (default: guessed from the body)")
      .ValueName("PATH");
  command.Flag("--json", flags.json, "Print the summary as JSON");
  command.Example("secateur prune --remove Workflow,'mcp__notion__*' request.json > pruned.json");
  command.OnRun([&flags] { return Run(flags); });
}

const Registration kPrune("prune", "Try a list on a saved request, and print the result", Define);

}  // namespace
}  // namespace secateur::cli
