#include <fmt/format.h>

#include "cli/framework/command.h"
#include "cli/framework/manual.h"

namespace secateur::cli {
namespace {

void PrintScript(const std::string& shell) {
  for (const EmbeddedFile& script : CompletionScripts()) {
    if (script.name.ends_with("." + shell)) fmt::print("{}", script.contents);
  }
}

void PrintCandidates(const std::string& shell, std::span<const std::string> words) {
  for (const auto& [word, help] : Complete(OutlineOfCommands(), words)) {
    const bool bare = shell == "bash" || help.empty();
    fmt::print("{}{}\n", word, bare ? "" : (shell == "zsh" ? ":" : "\t") + help);
  }
}

void DefineCompletion(Command command) {
  auto& shell = command.State<std::string>();
  command.Flag("SHELL", shell, "Your shell").OneOf({"bash", "zsh", "fish"}).Required();
  // The scripts call back with the words typed so far.
  auto& words = command.State<std::vector<std::string>>();
  command.Rest(words);
  command.Example("source <(secateur completion bash)\n  secateur completion fish | source");
  command.OnRun([&] {
    words.empty() ? PrintScript(shell) : PrintCandidates(shell, words);
    return absl::OkStatus();
  });
}

void DefineMan(Command command) {
  command.Example("secateur man | man -l -");
  command.OnRun([] {
    fmt::print("{}", ManPage(OutlineOfCommands()));
    return absl::OkStatus();
  });
}

const Registration kCompletion("completion", "Print a shell's completion script", DefineCompletion);
const Registration kMan("man", "Print the man page, in roff", DefineMan);

}  // namespace
}  // namespace secateur::cli
