#include "cli/connect/client.h"

#include <filesystem>

#include "common/base/status.h"
#include "common/base/text.h"

namespace secateur::connect {
namespace {

// "/usr/bin/codex" and "@openai/codex@1.2" are both "codex".
std::string_view ProgramName(std::string_view argument) {
  argument.remove_prefix(argument.rfind('/') + 1);
  return argument.substr(0, argument.find('@'));
}

}  // namespace

Place Place::Here() {
  std::error_code gone;
  return {cli::CurrentEnvironment(), std::filesystem::current_path(gone)};
}

std::string Place::Variable(const std::string& name) const {
  const auto found = environment.find(name);
  return found == environment.end() ? "" : found->second;
}

std::span<const Client* const> KnownClients() {
  static constexpr const Client* kClients[] = {&kClaudeCode, &kCodex, &kGeminiCli, &kOpencode};
  return kClients;
}

absl::StatusOr<const Client*> FindClient(std::string_view name) {
  std::vector<std::string> commands;
  for (const Client* client : KnownClients()) {
    if (EqualsIgnoringCase(name, client->name) || EqualsIgnoringCase(name, client->command)) {
      return client;
    }
    commands.emplace_back(client->command);
  }
  return Invalid("the client `{}` is none of {}", Printable(name), Join(commands));
}

size_t FirstOwnArgument(const std::vector<std::string>& arguments) {
  const std::string_view program = ProgramName(arguments.front());
  if (program != "npx" && program != "bunx" && program != "pnpx") return 1;
  size_t package = 1;
  while (package < arguments.size() && arguments[package].starts_with('-')) ++package;
  return std::min(package + 1, arguments.size());
}

const Client& ClientOfCommand(const std::vector<std::string>& arguments) {
  const std::string_view program = ProgramName(arguments[FirstOwnArgument(arguments) - 1]);
  const absl::StatusOr<const Client*> client =
      FindClient(program == "opencode-ai" ? "opencode" : program);
  return client.ok() ? **client : kSdkProgram;
}

}  // namespace secateur::connect
