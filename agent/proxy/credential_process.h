#pragma once

#include <mutex>
#include <optional>
#include <string>

#include <absl/status/statusor.h>

#include "agent/proxy/aws_signature.h"

namespace secateur::agent::proxy {

// A shell command that prints AWS credentials, as for `credential_process` in AWS's own config
// file, and its latest result. The command is run again shortly before that expires. After a
// failure it rests for a while, so that a broken one does not slow every request. Thread-safe.
class CredentialProcess {
 public:
  explicit CredentialProcess(std::string command) : command_(std::move(command)) {}

  const std::string& command() const { return command_; }

  // Nullopt if it is time for Refresh. An error never repeats what the command printed.
  std::optional<absl::StatusOr<AwsCredentials>> Known(absl::Time now) const;
  // Runs the command, unless the result is known by now. Blocks for up to 15 seconds.
  absl::StatusOr<AwsCredentials> Refresh(absl::Time now);
  // AWS has refused them.
  void Discard(absl::Time now);

 private:
  const std::string command_;
  mutable std::mutex mutex_;
  absl::StatusOr<AwsCredentials> latest_;
  absl::Time next_run_ = absl::InfinitePast();
};

}  // namespace secateur::agent::proxy
