#include "agent/runtime/local_halt.h"

#include <filesystem>

#include "common/base/status.h"
#include "common/base/text.h"
#include "common/system/files.h"

namespace secateur::agent {
namespace {

std::string PathIn(const std::string& data_folder) { return data_folder + "/halt"; }

}  // namespace

absl::StatusOr<v1::Halt> ParseHalt(std::string_view mode) {
  if (mode == "observe") return v1::HALT_OBSERVE;
  if (mode == "strict") return v1::HALT_STRICT;
  if (mode == "off") return v1::HALT_UNSPECIFIED;
  return Invalid("mode must be observe, strict or off, not \"{}\"", Printable(mode));
}

absl::Status SetLocalHalt(const std::string& data_folder, v1::Halt halt) {
  const std::string path = PathIn(data_folder);
  if (halt != v1::HALT_UNSPECIFIED) {
    return WriteFile(path, halt == v1::HALT_STRICT ? "strict\n" : "observe\n");
  }
  std::error_code error;
  std::filesystem::remove(path, error);
  return error ? absl::ErrnoToStatus(error.value(), path) : absl::OkStatus();
}

v1::Halt ReadLocalHalt(const std::string& data_folder) {
  const absl::StatusOr<std::string> text = ReadFile(PathIn(data_folder));
  // Whoever made the file wanted a halt, whatever they wrote in it.
  return text.ok() ? ParseHalt(Trim(*text)).value_or(v1::HALT_OBSERVE) : v1::HALT_UNSPECIFIED;
}

}  // namespace secateur::agent
