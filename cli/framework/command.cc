#include "cli/framework/command.h"

#include <algorithm>
#include <cerrno>
#include <map>
#include <system_error>

#include <CLI/CLI.hpp>
#include <absl/strings/ascii.h>

#include "cli/framework/help.h"
#include "common/base/status.h"
#include "common/base/text.h"
#include "common/system/log.h"
#include "common/system/log_format.h"

namespace secateur::cli {

struct Command::Invocation {
  std::vector<std::shared_ptr<void>> states;
  std::map<const CLI::App*, std::function<absl::Status()>> actions;
  // By the command's name.
  std::map<std::string, std::vector<std::string>*> rests;
  int exit_code = 0;
};

namespace {

constexpr int kUsageExitCode = 2;

struct Registered {
  std::string name;
  std::string summary;
  void (*define)(Command);
};

std::vector<Registered>& Registry() {
  static std::vector<Registered> registry;
  return registry;
}

void Declare(CLI::App& root, Command::Invocation& invocation) {
  root.name("secateur")
      ->description(
          "Lowers what coding agents pay for their prompts.\n"
          "A proxy on each host, called the agent, cuts unused tool definitions out of LLM "
          "requests. A server tells the agents what to cut, and adds up what that saved.");
  root.set_version_flag("--version", "secateur " SECATEUR_VERSION)
      ->description("Print the version");
  root.require_subcommand(0, 1);
  std::ranges::stable_sort(Registry(), {}, &Registered::name);
  for (const Registered& command : Registry()) {
    command.define(Command(&root, &invocation).Subcommand(command.name, command.summary));
  }
  root.footer("secateur demo\nsecateur up\nsecateur run -- claude");
}

FlagOutline OutlineOf(const CLI::Option& option) {
  FlagOutline flag{.names = SplitList(option.get_name(/*positional=*/true, /*all_options=*/true)),
                   .help = option.get_description(),
                   .required = option.get_required(),
                   .repeats = option.get_expected_max() > 1};
  if (option.get_expected_max() > 0) flag.value = option.get_type_name();
  if (flag.value == "TEXT" && !option.get_lnames().empty()) {
    flag.value = absl::AsciiStrToUpper(option.get_lnames().front());
  }
  if (const std::string value = option.get_default_str(); !value.empty()) {
    flag.help += fmt::format(" (default: {})", value);
  }
  if (!option.get_envname().empty()) flag.help += fmt::format(" [${}]", option.get_envname());
  return flag;
}

std::string WordsOf(const CLI::App& app) {
  return (app.get_parent() != nullptr ? WordsOf(*app.get_parent()) + " " : "") + app.get_name();
}

std::vector<std::string> ExamplesOf(const CLI::App& app) {
  std::vector<std::string> examples;
  for (const std::string& line : SplitList(app.get_footer(), '\n')) {
    if (!examples.empty() && examples.back().ends_with('\\')) {
      examples.back() += "\n    " + line;
    } else {
      examples.push_back(line);
    }
  }
  return examples;
}

Outline OutlineOf(const CLI::App& app, const Command::Invocation& invocation) {
  const std::string description = app.get_description();
  const size_t line_end = description.find('\n');
  Outline outline{
      .name = app.get_name(),
      .words = WordsOf(app),
      .summary = description.substr(0, line_end),
      .explanation = line_end == std::string::npos ? "" : description.substr(line_end + 1),
      .examples = ExamplesOf(app),
      .runs = invocation.actions.contains(&app)};
  for (const CLI::Option* option : app.get_options()) {
    if (option != app.get_help_ptr()) outline.flags.push_back(OutlineOf(*option));
  }
  for (const CLI::App* subcommand : app.get_subcommands({})) {
    outline.subcommands.push_back(OutlineOf(*subcommand, invocation));
  }
  return outline;
}

// The last command that the arguments named.
const CLI::App& Innermost(const CLI::App& app) {
  return app.get_subcommands().empty() ? app : Innermost(*app.get_subcommands().front());
}

// Names the first word that `app` did not know, which is often why the rest made no sense.
std::string Complaint(const CLI::App& app, const CLI::ParseError& error) {
  if (app.remaining().empty()) return Printable(error.what()) + ".";
  std::string word = app.remaining().front();
  // What follows the sign may be a secret.
  word = word.substr(0, word.find('='));
  const bool is_flag = word.starts_with('-');
  std::vector<std::string> known;
  if (is_flag) {
    for (const CLI::Option* option : app.get_options()) known.push_back(option->get_name());
  } else {
    for (const CLI::App* each : app.get_subcommands({})) known.push_back(each->get_name());
  }
  const char* kind = is_flag ? "has no flag" : known.empty() ? "does not expect" : "has no command";
  const std::optional<std::string> nearest = Nearest(word, known);
  return fmt::format("`{}` {} `{}`.{}", WordsOf(app), kind, Printable(word),
                     nearest ? fmt::format(" Did you mean `{}`?", *nearest) : "");
}

// The system's own words for a failure say what happened, but not what to do.
std::string WithAdvice(std::string message, const CLI::App& app) {
  const std::pair<int, std::string> advice[] = {
      {ENOENT, "check the path"},
      {ENOTDIR, "name a folder"},
      {EISDIR, "name a file"},
      {EACCES, "run this as a user who has access, such as with sudo"},
      {ECONNREFUSED, "check that it is running, and that the address is right"},
      {EADDRINUSE, fmt::format("stop what is listening there, or see `{} --help` to choose another "
                               "address",
                               WordsOf(app))},
  };
  for (const auto& [error, remedy] : advice) {
    if (message.ends_with(std::generic_category().message(error))) message += "; " + remedy;
  }
  return message;
}

void Report(const std::string& failure) {
  if (log::CurrentFormat() == log::Format::kJson) {
    log::Error("{}", failure);
  } else {
    fmt::print(stderr, "secateur: {}\n", failure);
  }
}

}  // namespace

FlagRef FlagRef::Required() { return FlagRef(option_->required()); }

FlagRef FlagRef::FromEnvironment(const std::string& variable) {
  return FlagRef(option_->envname(variable));
}

FlagRef FlagRef::OneOf(const std::vector<std::string>& choices) {
  option_->transform(CLI::IsMember(choices, CLI::ignore_case).description(""));
  return FlagRef(option_->type_name(Join(choices, "|")));
}

FlagRef FlagRef::ValueName(const std::string& name) { return FlagRef(option_->type_name(name)); }

FlagRef FlagRef::CommaSeparated() { return FlagRef(option_->delimiter(',')); }

FlagRef Command::Flag(const std::string& names, bool& value, const std::string& help) {
  return FlagRef(app_->add_flag(names, value, help));
}

FlagRef Command::Flag(const std::string& names, int64_t& value, const std::string& help) {
  return FlagRef(app_->add_option(names, value, help)->capture_default_str()).ValueName("N");
}

FlagRef Command::Flag(const std::string& names, std::string& value, const std::string& help) {
  return FlagRef(app_->add_option(names, value, help)->capture_default_str());
}

FlagRef Command::Flag(const std::string& names, std::optional<int64_t>& value,
                      const std::string& help) {
  return FlagRef(app_->add_option_function<int64_t>(
                     names, [&value](const int64_t& given) { value = given; }, help))
      .ValueName("N");
}

FlagRef Command::Flag(const std::string& names, std::optional<std::string>& value,
                      const std::string& help) {
  return FlagRef(app_->add_option_function<std::string>(
      names, [&value](const std::string& given) { value = given; }, help));
}

FlagRef Command::Flag(const std::string& names, std::vector<std::string>& values,
                      const std::string& help) {
  CLI::Option* option = app_->add_option(names, values, help);
  // CLI11 would otherwise swallow the positional arguments after a flag's value.
  if (!option->get_positional()) option->allow_extra_args(false);
  return FlagRef(option);
}

void Command::Rest(std::vector<std::string>& words) {
  invocation_->rests[app_->get_name()] = &words;
}

Command Command::Subcommand(const std::string& name, const std::string& summary) {
  const std::vector<CLI::App*> existing =
      app_->get_subcommands([&](CLI::App* app) { return app->get_name() == name; });
  CLI::App* subcommand =
      existing.empty() ? app_->add_subcommand(name)->footer("") : existing.front();
  if (!summary.empty()) subcommand->description(summary);
  return {subcommand, invocation_};
}

void Command::Example(const std::string& text) { app_->footer(text); }

void Command::OnRun(std::function<absl::Status()> action) {
  invocation_->actions[app_] = std::move(action);
}

void Command::SetExitCode(int code) const { invocation_->exit_code = code; }

void Command::Keep(std::shared_ptr<void> state) { invocation_->states.push_back(std::move(state)); }

Registration::Registration(const char* name, const char* summary, void (*define)(Command)) {
  Registry().push_back({name, summary, define});
}

Outline OutlineOfCommands() {
  CLI::App root;
  Command::Invocation invocation;
  Declare(root, invocation);
  return OutlineOf(root, invocation);
}

int RunCommandLine(int argc, char** argv) {
  CLI::App root;
  Command::Invocation invocation;
  Declare(root, invocation);

  std::vector<std::string> words(argv + 1, argv + argc);
  if (!words.empty() && words.front() == "help") {
    words.erase(words.begin());
    words.emplace_back("--help");
  }
  if (!words.empty() && invocation.rests.contains(words.front())) {
    const auto dashes = std::ranges::find(words, "--");
    if (dashes != words.end()) invocation.rests[words.front()]->assign(dashes + 1, words.end());
    words.erase(dashes, words.end());
  }

  const auto help = [&] { return HelpText(OutlineOf(Innermost(root), invocation)); };
  try {
    root.parse(std::vector(words.rbegin(), words.rend()));
  } catch (const CLI::CallForHelp&) {
    fmt::print("{}", help());
    return 0;
  } catch (const CLI::Success& done) {
    return root.exit(done);
  } catch (const CLI::ParseError& error) {
    const CLI::App& app = Innermost(root);
    fmt::print(stderr, "secateur: {} See `{} --help`.\n", Complaint(app, error), WordsOf(app));
    return kUsageExitCode;
  }

  const auto action = invocation.actions.find(&Innermost(root));
  if (action == invocation.actions.end()) {
    fmt::print(stderr, "{}", help());
    return kUsageExitCode;
  }
  if (const absl::Status status = action->second(); !status.ok()) {
    Report(WithAdvice(std::string(Message(status)), *action->first));
    return 1;
  }
  return invocation.exit_code;
}

}  // namespace secateur::cli
