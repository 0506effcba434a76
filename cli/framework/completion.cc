#include <algorithm>

#include "cli/framework/manual.h"
#include "common/base/text.h"

namespace secateur::cli {
namespace {

void AddChoices(const FlagOutline& flag, std::vector<Candidate>& candidates) {
  if (flag.value.find('|') == std::string::npos) return;
  for (std::string& choice : SplitList(flag.value, '|')) candidates.push_back({std::move(choice)});
}

// Null unless `word` is a flag of `command` that takes the next word as its value.
const FlagOutline* AwaitingValue(const Outline& command, const std::string& word) {
  const auto flag = std::ranges::find_if(command.flags, [&](const FlagOutline& each) {
    return !each.IsPositional() && !each.value.empty() && std::ranges::count(each.names, word) > 0;
  });
  return flag == command.flags.end() ? nullptr : &*flag;
}

std::vector<Candidate> WordsOf(const Outline& command, bool flags) {
  std::vector<Candidate> candidates;
  for (const FlagOutline& flag : command.flags) {
    if (flag.IsPositional() && !flags) AddChoices(flag, candidates);
    if (!flag.IsPositional() && flags) candidates.push_back({flag.names.back(), flag.help});
  }
  if (flags) {
    candidates.push_back({"--help", "Explain this command"});
  } else {
    for (const Outline& each : command.subcommands) candidates.push_back({each.name, each.summary});
  }
  return candidates;
}

}  // namespace

std::vector<Candidate> Complete(const Outline& root, std::span<const std::string> words) {
  const Outline* command = &root;
  const FlagOutline* awaiting = nullptr;
  for (const std::string& word : words.first(words.size() - 1)) {
    if (word == "--") return {};
    const auto subcommand = std::ranges::find(command->subcommands, word, &Outline::name);
    if (awaiting == nullptr && subcommand != command->subcommands.end()) command = &*subcommand;
    awaiting = awaiting == nullptr ? AwaitingValue(*command, word) : nullptr;
  }
  std::vector<Candidate> candidates;
  if (awaiting != nullptr) {
    AddChoices(*awaiting, candidates);
  } else {
    candidates = WordsOf(*command, words.back().starts_with('-'));
  }
  std::erase_if(candidates,
                [&](const Candidate& each) { return !each.word.starts_with(words.back()); });
  return candidates;
}

}  // namespace secateur::cli
