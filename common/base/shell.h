#pragma once

#include <string>

namespace secateur {

// `text` as one word of a command that the user may paste into a POSIX shell.
std::string ShellWord(const std::string& text);

}  // namespace secateur
