#include "common/system/log.h"

#include <boost/locale/utf.hpp>
#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "common/base/quote.h"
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

// JSON must be UTF-8, so a byte that is not stands as the text \xNN.
std::string JsonString(std::string_view text) {
  using Utf8 = boost::locale::utf::utf_traits<char>;
  std::string valid;
  while (!text.empty()) {
    const char* end = text.data();
    const bool is_valid =
        boost::locale::utf::is_valid_codepoint(Utf8::decode(end, text.data() + text.size()));
    const size_t size = is_valid ? end - text.data() : 1;
    valid += is_valid ? std::string(text.substr(0, size))
                      : fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
    text.remove_prefix(size);
  }
  return QuoteJson(valid);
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
