#include "cli/serving/log_flag.h"

#include "common/system/log_format.h"

namespace secateur::cli {

LogFlag& LogFlag::Of(Command command) {
  auto& flag = command.State<LogFlag>();
  command.Flag("--log-format", flag.format_, "The form of the log, on standard error")
      .OneOf({"text", "json"})
      .FromEnvironment("SECATEUR_LOG_FORMAT");
  return flag;
}

void LogFlag::Apply() const {
  log::SetFormat(format_ == "json" ? log::Format::kJson : log::Format::kText);
}

}  // namespace secateur::cli
