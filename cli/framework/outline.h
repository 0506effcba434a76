#pragma once

#include <string>
#include <vector>

// The declared commands as plain data, from which help, man page and completions are all made.
namespace secateur::cli {

struct FlagOutline {
  // Such as {"-q", "--quiet"}, or {"FILE"} for a positional argument.
  std::vector<std::string> names;
  // Such as "DIR" or "text|json". Empty for a switch.
  std::string value;
  // With its default and its environment variable.
  std::string help;
  bool required = false;
  bool repeats = false;

  bool IsPositional() const { return !names.front().starts_with('-'); }
};

struct Outline {
  std::string name;
  // Such as "secateur lists set".
  std::string words;
  std::string summary;
  // A paragraph that follows the summary in the command's own help, or empty.
  std::string explanation;
  // Command lines.
  std::vector<std::string> examples;
  // False if it only leads to subcommands.
  bool runs = false;
  std::vector<FlagOutline> flags;
  std::vector<Outline> subcommands;
};

// The root, with every registered command.
Outline OutlineOfCommands();

}  // namespace secateur::cli
