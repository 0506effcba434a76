#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include "cli/framework/help.h"
#include "cli/framework/manual.h"

namespace secateur::cli {
namespace {

constexpr const char* kOpening = R"(.TH SECATEUR 1 "" "secateur )" SECATEUR_VERSION R"("
.nh
.ad l
.SH NAME
secateur \- cut unused tool definitions out of LLM requests
.SH SYNOPSIS
.B secateur
.I COMMAND
.RI [ OPTIONS ]
.SH DESCRIPTION
A coding agent sends every tool definition with every request.
On each host, a secateur agent relays those requests and removes the tools that a list names.
A server keeps the lists, the prices and a ledger of spend and savings.
.PP
.B secateur demo
shows it at work and needs no key.
.B secateur up
runs a server and an agent for one machine.
.SH COMMANDS
)";

constexpr const char* kClosing = R"(.SH ENVIRONMENT
.TP
.B SECATEUR_CONTEXT
The file that names the server and holds an operator's token.
.TP
.B SECATEUR_OPERATOR_TOKEN
Replaces that file's token.
.TP
.B SECATEUR_API
The address of the agent's local API.
.SH FILES
.TP
.I ~/.local/share/secateur
The data of a user's server, with its agent's in
.IR agent/ .
XDG_DATA_HOME moves it.
.TP
.I /etc/secateur
Settings of the system's services.
.SH EXIT STATUS
0 for success, 1 for a failure and 2 for wrong arguments.
.B secateur run
exits as its command did.
.SH SEE ALSO
The manual in
.IR /usr/share/doc/secateur/docs .
)";

// \& keeps a leading dot or apostrophe from making a request.
std::string Line(const std::string& text) {
  return "\\&" +
         absl::StrReplaceAll(
             text, {{"\\", "\\e"}, {"-", "\\-"}, {"'", "\\(aq"}, {"`", "\\(ga"}, {"~", "\\(ti"}}) +
         "\n";
}

void AddCommands(const Outline& parent, std::string& page) {
  for (const Outline& command : parent.subcommands) {
    page += ".SS\n" + Line(Synopsis(command)) + Line(command.summary + ".");
    if (!command.explanation.empty()) page += Line(command.explanation);
    for (const FlagOutline& flag : command.flags) {
      page += ".TP\n.B " + Line(Signature(flag)) + Line(flag.help);
    }
    for (const std::string& example : command.examples) page += ".PP\n" + Line("$ " + example);
    AddCommands(command, page);
  }
}

}  // namespace

std::string ManPage(const Outline& root) {
  std::string page = kOpening;
  AddCommands(root, page);
  return page + kClosing;
}

}  // namespace secateur::cli
