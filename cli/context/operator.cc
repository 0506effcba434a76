#include "cli/context/operator.h"

#include "common/protos/schema.h"

namespace secateur::cli {

Operator& Operator::Of(Command command) {
  Operator& flags = command.State<Operator>();
  flags.Declare(command);
  return flags;
}

void Operator::Declare(Command command) {
  context_.Declare(command);
  command.Flag("--json", json_, "Print JSON");
}

std::string LocalTime(const google::protobuf::Timestamp& time) {
  return absl::FormatTime("%Y-%m-%d %H:%M:%S", rpc::ToTime(time), absl::LocalTimeZone());
}

}  // namespace secateur::cli
