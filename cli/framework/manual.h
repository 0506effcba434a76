#pragma once

#include <span>
#include <string>
#include <vector>

#include "cli/framework/outline.h"
#include "common/base/embedded.h"

namespace secateur::cli {

// secateur(1), in roff.
std::string ManPage(const Outline& root);

struct Candidate {
  std::string word;
  std::string help;
};

// What the last of `words`, which follow "secateur", may become. None means a file's name.
std::vector<Candidate> Complete(const Outline& root, std::span<const std::string> words);

// secateur.bash, secateur.fish and secateur.zsh, which ask Complete.
std::span<const EmbeddedFile> CompletionScripts();

}  // namespace secateur::cli
