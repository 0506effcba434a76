#include "cli/connect/service.h"

#include <filesystem>
#include <span>

#include "cli/connect/foreground.h"
#include "common/base/embedded.h"
#include "common/base/status.h"
#include "common/system/files.h"
#include "common/system/platform.h"

namespace secateur::connect {

std::span<const EmbeddedFile> UserUnits();

namespace {

bool Succeeds(const std::string& arguments) {
  return cli::RunToEnd({{"/bin/sh", "-c", "systemctl " + arguments + " >/dev/null 2>&1"}})
             .value_or(1) == 0;
}

std::string ConfigFolder(const Place& place) {
  const std::string folder = place.Variable("XDG_CONFIG_HOME");
  return folder.empty() ? place.Home() + "/.config" : folder;
}

absl::Status WriteUnits(const Place& place, const std::string& unit) {
  const std::string folder = ConfigFolder(place) + "/systemd/user/";
  RETURN_IF_ERROR(MakePrivateFolder(folder + unit + ".service.d"));
  for (const EmbeddedFile& file : UserUnits()) {
    if (file.name.ends_with(".socket")) {
      RETURN_IF_ERROR(WriteFile(folder + unit + ".socket", file.contents));
    } else if (file.name == unit + ".service") {
      RETURN_IF_ERROR(WriteFile(folder + unit + ".service", file.contents));
    } else if (file.name.ends_with(".conf")) {
      RETURN_IF_ERROR(WriteFile(folder + unit + ".service.d/hardening.conf", file.contents));
    }
  }
  const std::string programs = std::filesystem::path(platform::ProgramPath()).parent_path();
  return WriteFile(folder + unit + ".service.d/program.conf",
                   fmt::format("[Service]\nExecSearchPath={}\n", programs));
}

}  // namespace

ServiceState FindService() {
  if (Succeeds("--user is-enabled secateur-up") || Succeeds("--user is-enabled secateur-agent") ||
      Succeeds("is-enabled secateur-agent")) {
    return ServiceState::kEnabled;
  }
  return Succeeds("--user show-environment") ? ServiceState::kCanBeInstalled
                                             : ServiceState::kNoSystemd;
}

std::string UserUnit(const Place& place) {
  const bool ran_alone =
      Exists(place.data_folder + "/agent/agent.db") && !Exists(place.data_folder + "/admin.yaml");
  return ran_alone || Exists(ConfigFolder(place) + "/secateur/agent.env") ? "secateur-agent"
                                                                          : "secateur-up";
}

absl::Status InstallService(const Place& place, bool now) {
  const std::string unit = UserUnit(place);
  if (!Succeeds("--user cat " + unit)) RETURN_IF_ERROR(WriteUnits(place, unit));
  const std::string enable = fmt::format("--user enable {}{}", now ? "--now " : "", unit);
  if (Succeeds("--user daemon-reload") && Succeeds(enable)) return absl::OkStatus();
  return absl::UnknownError(fmt::format("`systemctl {}` failed; run it to see why", enable));
}

}  // namespace secateur::connect
