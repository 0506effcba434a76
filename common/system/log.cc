#include "common/system/log.h"

#include <absl/strings/str_replace.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "common/base/text.h"
#include "common/system/log_format.h"

namespace secateur::log {
namespace {

constexpr const char* kTextPattern = "%Y-%m-%dT%H:%M:%S.%e%z %l %v";
constexpr const char* kJsonPattern =
    R"({"time":"%Y-%m-%dT%H:%M:%S.%e%z","level":"%l","message":%v})";

Format current_format = Format::kText;

spdlog::logger& Logger() {
  // Never destroyed: threads may still log while the process exits.
  static spdlog::logger* const logger = [] {
    auto* made = new spdlog::logger("secateur", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made->set_pattern(kTextPattern);
    return made;
  }();
  return *logger;
}

// fmt's quoting is JSON's, but for two escapes, which stay visible as text. \xNN also stands for
// a byte that is not UTF-8.
std::string JsonString(std::string_view text) {
  return absl::StrReplaceAll(fmt::format("{:?}", text),
                             {{R"(\\)", R"(\\)"}, {R"(\x)", R"(\\x)"}, {R"(\U)", R"(\\U)"}});
}

}  // namespace

void SetFormat(Format format) {
  current_format = format;
  Logger().set_pattern(format == Format::kJson ? kJsonPattern : kTextPattern);
}

Format CurrentFormat() { return current_format; }

void Write(Level level, std::string_view message) {
  constexpr spdlog::level::level_enum kLevels[] = {spdlog::level::info, spdlog::level::warn,
                                                   spdlog::level::err};
  const std::string line =
      current_format == Format::kJson ? JsonString(message) : Printable(message);
  Logger().log(kLevels[static_cast<int>(level)], spdlog::string_view_t(line));
}

}  // namespace secateur::log
