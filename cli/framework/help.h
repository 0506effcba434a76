#pragma once

#include <string>
#include <vector>

#include "cli/framework/outline.h"

namespace secateur::cli {

// Such as "secateur lists set [OPTIONS] NAME".
std::string Synopsis(const Outline& command);

// Such as "-f, --file FILE".
std::string Signature(const FlagOutline& flag);

// What --help prints.
std::string HelpText(const Outline& command);

}  // namespace secateur::cli
