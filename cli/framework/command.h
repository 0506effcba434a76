#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <absl/status/status.h>

namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace secateur::cli {

// Refines a flag that Command::Flag has just declared.
class FlagRef {
 public:
  explicit FlagRef(CLI::Option* option) : option_(option) {}
  FlagRef Required();
  FlagRef FromEnvironment(const std::string& variable);
  // In any letter case.
  FlagRef OneOf(const std::vector<std::string>& choices);
  // What --help shows in place of the value, such as FILE.
  FlagRef ValueName(const std::string& name);
  // Also splits each value of a list at commas.
  FlagRef CommaSeparated();

 private:
  CLI::Option* option_;
};

// A command or subcommand being declared. It keeps CLI11, which is slow to compile, in one file.
class Command {
 public:
  struct Invocation;
  Command(CLI::App* app, Invocation* invocation) : app_(app), invocation_(invocation) {}

  // Storage for flags' values that lasts until the command has run.
  template <typename T>
  T& State() {
    auto state = std::make_shared<T>();
    Keep(state);
    return *state;
  }

  // `names` is "--name", "-n,--name" or, for a positional argument, "NAME". A value that the
  // variable already holds is the default. A list flag may be repeated.
  FlagRef Flag(const std::string& names, bool& value, const std::string& help);
  FlagRef Flag(const std::string& names, int64_t& value, const std::string& help);
  FlagRef Flag(const std::string& names, std::string& value, const std::string& help);
  FlagRef Flag(const std::string& names, std::optional<int64_t>& value, const std::string& help);
  FlagRef Flag(const std::string& names, std::optional<std::string>& value,
               const std::string& help);
  FlagRef Flag(const std::string& names, std::vector<std::string>& values, const std::string& help);

  // Takes the words after `--` exactly as typed, which a positional list does not: it would split
  // "[a,b]". For a top-level command.
  void Rest(std::vector<std::string>& words);

  // Finds or adds. Several files may add subcommands to one command. The first line of `summary`
  // appears in lists of commands; a paragraph after it only in the command's own help.
  Command Subcommand(const std::string& name, const std::string& summary);

  // Shown at the end of --help.
  void Example(const std::string& text);

  // What to do when this is the last command named. An error is printed, and the exit code is 1.
  void OnRun(std::function<absl::Status()> action);

  // For an action that succeeds with another exit code than 0.
  void SetExitCode(int code) const;

 private:
  void Keep(std::shared_ptr<void> state);

  CLI::App* app_;
  Invocation* invocation_;
};

// Adds a top-level command, or more subcommands to one, from the file that defines it:
//   const Registration kPrune("prune", "Print a request as it would be sent", DefinePrune);
// Where several files register one name, all but one leave `summary` empty.
struct Registration {
  Registration(const char* name, const char* summary, void (*define)(Command));
};

// Runs the command that the arguments name, and returns the process's exit code.
int RunCommandLine(int argc, char** argv);

}  // namespace secateur::cli
