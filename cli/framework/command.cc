#include "cli/framework/command.h"

#include <algorithm>
#include <map>

#include <CLI/CLI.hpp>

#include "common/base/status.h"
#include "common/base/text.h"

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

// The innermost command that the arguments named, and the words that name it.
std::pair<const CLI::App*, std::string> Innermost(const CLI::App& root) {
  const CLI::App* app = &root;
  std::string words = root.get_name();
  while (!app->get_subcommands().empty()) {
    app = app->get_subcommands().front();
    words += " " + app->get_name();
  }
  return {app, words};
}

// " Did you mean X?" for the first argument that `app` did not know.
std::string Suggestion(const CLI::App& app) {
  if (app.remaining().empty()) return "";
  std::vector<std::string> known;
  for (const CLI::App* subcommand : app.get_subcommands({}))
    known.push_back(subcommand->get_name());
  for (const CLI::Option* option : app.get_options()) known.push_back(option->get_name());
  const std::optional<std::string> nearest = Nearest(app.remaining().front(), known);
  return nearest ? fmt::format(" Did you mean `{}`?", *nearest) : "";
}

}  // namespace

FlagRef FlagRef::Required() { return FlagRef(option_->required()); }

FlagRef FlagRef::FromEnvironment(const std::string& variable) {
  return FlagRef(option_->envname(variable));
}

FlagRef FlagRef::OneOf(const std::vector<std::string>& choices) {
  return FlagRef(option_->transform(CLI::IsMember(choices, CLI::ignore_case))->type_name(""));
}

FlagRef FlagRef::ValueName(const std::string& name) { return FlagRef(option_->type_name(name)); }

FlagRef FlagRef::CommaSeparated() { return FlagRef(option_->delimiter(',')); }

FlagRef Command::Flag(const std::string& names, bool& value, const std::string& help) {
  return FlagRef(app_->add_flag(names, value, help));
}

FlagRef Command::Flag(const std::string& names, int64_t& value, const std::string& help) {
  return FlagRef(app_->add_option(names, value, help)->capture_default_str());
}

FlagRef Command::Flag(const std::string& names, std::string& value, const std::string& help) {
  return FlagRef(app_->add_option(names, value, help)->capture_default_str());
}

FlagRef Command::Flag(const std::string& names, std::optional<int64_t>& value,
                      const std::string& help) {
  return FlagRef(app_->add_option_function<int64_t>(
      names, [&value](const int64_t& given) { value = given; }, help));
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

void Command::Example(const std::string& text) { app_->footer("Example:\n  " + text); }

void Command::OnRun(std::function<absl::Status()> action) {
  invocation_->actions[app_] = std::move(action);
}

void Command::SetExitCode(int code) const { invocation_->exit_code = code; }

void Command::Keep(std::shared_ptr<void> state) { invocation_->states.push_back(std::move(state)); }

Registration::Registration(const char* name, const char* summary, void (*define)(Command)) {
  Registry().push_back({name, summary, define});
}

int RunCommandLine(int argc, char** argv) {
  CLI::App root("Cuts unused tool definitions out of LLM requests.", "secateur");
  root.set_version_flag("--version", "secateur " SECATEUR_VERSION);
  root.require_subcommand(0, 1);
  root.get_formatter()->column_width(34);
  Command::Invocation invocation;
  std::ranges::stable_sort(Registry(), {}, &Registered::name);
  for (const Registered& command : Registry()) {
    command.define(Command(&root, &invocation).Subcommand(command.name, command.summary));
  }

  if (argc > 1 && invocation.rests.contains(argv[1])) {
    char** const end = argv + argc;
    char** const dashes = std::find(argv, end, std::string_view("--"));
    if (dashes != end) invocation.rests[argv[1]]->assign(dashes + 1, end);
    argc = static_cast<int>(dashes - argv);
  }

  try {
    root.parse(argc, argv);
  } catch (const CLI::Success& done) {
    return root.exit(done);
  } catch (const CLI::ParseError& error) {
    const auto [app, words] = Innermost(root);
    fmt::print(stderr, "secateur: {}.{} See `{} --help`.\n", error.what(), Suggestion(*app), words);
    return kUsageExitCode;
  }

  const auto action = invocation.actions.find(Innermost(root).first);
  if (action == invocation.actions.end()) {
    fmt::print(stderr, "{}", root.help());
    return kUsageExitCode;
  }
  if (const absl::Status status = action->second(); !status.ok()) {
    fmt::print(stderr, "secateur: {}\n", Message(status));
    return 1;
  }
  return invocation.exit_code;
}

}  // namespace secateur::cli
