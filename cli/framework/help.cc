#include "cli/framework/help.h"

#include <algorithm>
#include <map>
#include <utility>

#include <fmt/format.h>

#include "common/base/text.h"

namespace secateur::cli {
namespace {

constexpr size_t kWidth = 100;

using Rows = std::vector<std::pair<std::string, std::string>>;

// The root's commands, in the order in which a user comes to need them.
constexpr std::pair<const char*, const char*> kTopics[] = {
    {"Start here", "demo up run connect doctor"},
    {"Decide what to cut", "tools lists rollout autopilot halt why keep prune"},
    {"See spend and savings", "usage waste status events pricing reconcile verify"},
    {"Run a fleet", "server agent tokens login logout agents apply diff export audit-log"},
};

std::string Wrapped(const std::string& text, size_t indent) {
  std::string lines;
  size_t column = indent;
  for (const std::string& word : SplitList(text, ' ')) {
    if (!lines.empty()) {
      const bool fits = column + 1 + word.size() <= kWidth;
      lines += fits ? " " : "\n" + std::string(indent, ' ');
      column = fits ? column + 1 : indent;
    }
    lines += word;
    column += word.size();
  }
  return lines;
}

size_t WidestName(const Rows& rows) {
  size_t width = 0;
  for (const auto& row : rows) width = std::max(width, row.first.size());
  return width;
}

std::string Section(std::string_view heading, const Rows& rows, size_t width = 0) {
  if (rows.empty()) return "";
  width = std::max(width, WidestName(rows));
  std::string text = fmt::format("\n{}:\n", heading);
  for (const auto& [name, help] : rows) {
    text += fmt::format("  {:{}}  {}\n", name, width, Wrapped(help, width + 4));
  }
  return text;
}

std::string SectionsByTopic(const Rows& commands) {
  const size_t width = WidestName(commands);
  std::map<std::string, std::string> left(commands.begin(), commands.end());
  std::string text;
  for (const auto& [topic, names] : kTopics) {
    Rows rows;
    for (const std::string& name : SplitList(names, ' ')) {
      if (auto found = left.extract(name)) rows.emplace_back(name, std::move(found.mapped()));
    }
    text += Section(topic, rows, width);
  }
  return text + Section("More", {left.begin(), left.end()}, width);
}

}  // namespace

std::string Synopsis(const Outline& command) {
  std::string required;
  std::string positionals;
  bool has_options = false;
  for (const FlagOutline& flag : command.flags) {
    if (flag.IsPositional()) {
      const std::string name = flag.names.front() + (flag.repeats ? "..." : "");
      positionals += flag.required ? " " + name : " [" + name + "]";
    } else if (flag.required) {
      required += fmt::format(" {} {}", flag.names.front(), flag.value);
    } else {
      has_options = true;
    }
  }
  const char* subcommand = !command.runs ? " COMMAND" : " [COMMAND]";
  return command.words + (has_options ? " [OPTIONS]" : "") + required + positionals +
         (command.subcommands.empty() ? "" : subcommand);
}

std::string Signature(const FlagOutline& flag) {
  const bool shows_value =
      flag.IsPositional() ? flag.value.find('|') != std::string::npos : !flag.value.empty();
  return Join(flag.names) + (shows_value ? " " + flag.value : "");
}

std::string HelpText(const Outline& command) {
  Rows commands;
  for (const Outline& each : command.subcommands) commands.emplace_back(each.name, each.summary);
  Rows arguments;
  Rows options;
  for (const FlagOutline& flag : command.flags) {
    (flag.IsPositional() ? arguments : options).emplace_back(Signature(flag), flag.help);
  }
  const bool is_root = command.words == command.name;
  std::string text = Wrapped(command.summary, 0) + "\n\n";
  if (!command.explanation.empty()) text += Wrapped(command.explanation, 0) + "\n\n";
  text += fmt::format("Usage: {}\n", Synopsis(command)) +
          (is_root ? SectionsByTopic(commands) : Section("Commands", commands)) +
          Section("Arguments", arguments) + Section("Options", options);
  if (!command.examples.empty()) {
    text += fmt::format("\nExample{}:\n  {}\n", command.examples.size() > 1 ? "s" : "",
                        Join(command.examples, "\n  "));
  }
  if (!commands.empty()) text += fmt::format("\nFor more: {} COMMAND --help\n", command.words);
  return text;
}

}  // namespace secateur::cli
