#include "cli/connect/launcher.h"

#include <filesystem>
#include <fstream>

#include <unistd.h>

#include "common/base/shell.h"
#include "common/base/status.h"
#include "common/base/text.h"
#include "common/system/files.h"
#include "common/system/platform.h"

namespace secateur::connect {
namespace {

constexpr std::string_view kOpening = "#!/bin/sh\n# A launcher made by secateur.";

std::vector<std::string> ProgramsOnPath(std::string_view command, const Place& place) {
  std::vector<std::string> programs;
  for (const std::string& folder : SplitList(place.Variable("PATH"), ':')) {
    std::string file = fmt::format("{}/{}", folder, command);
    if (place.Has(file) && access(file.c_str(), X_OK) == 0) programs.push_back(std::move(file));
  }
  return programs;
}

// By its name on PATH if that is this program, since an upgrade may move the file behind a link.
std::string OwnProgram(const Place& place) {
  const std::string named = FirstOnPath("secateur", place);
  const std::string running = platform::ProgramPath();
  std::error_code differs;
  return named.starts_with('/') && std::filesystem::equivalent(named, running, differs) ? named
                                                                                        : running;
}

std::string Script(const Client& client, const std::string& api, const Place& place) {
  const std::string own = ShellWord(OwnProgram(place));
  std::string script =
      fmt::format("{} `secateur connect {} --undo` removes it.\n", kOpening, client.command);
  if (const std::string real = RealProgram(client.command, place); !real.empty()) {
    script += fmt::format("[ -x {} ] || exec {} \"$@\"\n", own, ShellWord(real));
  }
  if (!api.empty()) {
    script += fmt::format("[ -n \"$SECATEUR_API\" ] || export SECATEUR_API={}\n", ShellWord(api));
  }
  return script + fmt::format("exec {} run -- {} \"$@\"\n", own, client.command);
}

// Empty if the client comes first.
std::string EarlierFolder(const Client& client, const Place& place) {
  for (const std::string& folder : SplitList(place.Variable("PATH"), ':')) {
    std::error_code absent;
    const std::string file = fmt::format("{}/{}", folder, client.command);
    const bool assumed = place.assumed_files.contains(file);
    if (assumed ? place.Has(file) : std::filesystem::is_symlink(file, absent) || Exists(file))
      break;
    if (folder == place.Home() + "/.local/bin" || folder == place.Home() + "/bin") return folder;
  }
  return "";
}

absl::Status PutOnPath(const std::string& folder, const Client& client, Journal& journal,
                       Place& place) {
  const std::string shell = std::filesystem::path(place.Variable("SHELL")).filename();
  const std::string comment = fmt::format(" {} {}", kLineMark, client.command);
  if (shell == "fish") {
    RETURN_IF_ERROR(
        journal.Append(place.Home() + "/.config/fish/config.fish",
                       fmt::format("set -gx PATH {} $PATH{}", ShellWord(folder), comment), place));
  }
  for (const std::string name : {".profile", ".bash_profile", ".bashrc", ".zshrc"}) {
    const bool moved = name == ".zshrc" && !place.Variable("ZDOTDIR").empty();
    const std::string file = (moved ? place.Variable("ZDOTDIR") : place.Home()) + "/" + name;
    if (!place.Has(file) && name != ".profile" && name != "." + shell + "rc") continue;
    RETURN_IF_ERROR(journal.Append(
        file, fmt::format("export PATH={}:\"$PATH\"{}", ShellWord(folder), comment), place));
  }
  return absl::OkStatus();
}

}  // namespace

std::string FirstOnPath(std::string_view command, const Place& place) {
  const std::vector<std::string> programs = ProgramsOnPath(command, place);
  return programs.empty() ? "" : programs.front();
}

std::string RealProgram(std::string_view command, const Place& place) {
  for (const std::string& program : ProgramsOnPath(command, place)) {
    if (!IsLauncher(program)) return program;
  }
  return "";
}

bool IsLauncher(const std::string& file) {
  std::string opening(kOpening.size(), '\0');
  std::ifstream(file).read(opening.data(), std::ssize(opening));
  return opening == kOpening;
}

absl::Status AddLauncher(const Client& client, const cli::LocalApi& api, Journal& journal,
                         Place& place) {
  const std::string script = Script(client, api.named() ? api.Url() : "", place);
  std::string folder = EarlierFolder(client, place);
  if (folder.empty()) {
    folder = fmt::format("{}/launchers/{}", place.data_folder, client.name);
    RETURN_IF_ERROR(PutOnPath(folder, client, journal, place));
  }
  journal.AddLauncher(fmt::format("{}/{}", folder, client.command), script, place);
  return absl::OkStatus();
}

absl::Status OfferLaunchers(const Place& place, Launch& launch) {
  std::string path = place.Variable("PATH");
  for (const Client* client : KnownClients()) {
    if (RealProgram(client->command, place).empty()) continue;
    const std::string folder = fmt::format("{}/{}", place.scratch_folder, client->name);
    const std::string file = fmt::format("{}/{}", folder, client->command);
    if (const std::string script = Script(*client, "", place);
        ReadFile(file).value_or("") != script) {
      RETURN_IF_ERROR(MakePrivateFolder(folder));
      RETURN_IF_ERROR(WriteFile(file, script));
    }
    std::error_code error;
    std::filesystem::permissions(file, std::filesystem::perms::owner_all, error);
    launch.environment["PATH"] = path.insert(0, folder + ":");
  }
  return absl::OkStatus();
}

}  // namespace secateur::connect
