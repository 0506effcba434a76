#include "agent/proxy/credential_process.h"

#include <algorithm>
#include <utility>

#include <absl/strings/ascii.h>

#include "common/base/status.h"
#include "common/json/scratch.h"
#include "common/system/log.h"
#include "common/system/shell_output.h"

namespace secateur::agent::proxy {
namespace {

constexpr absl::Duration kTimeout = absl::Seconds(15);
constexpr size_t kMaxOutputBytes = 64 << 10;
constexpr absl::Duration kRest = absl::Seconds(30);
constexpr absl::Duration kRefreshLead = absl::Minutes(5);
// Credentials that never expire may still be replaced.
constexpr absl::Duration kLongestUse = absl::Hours(1);

// They go into headers.
bool IsOneWord(const std::string& text) { return std::ranges::all_of(text, absl::ascii_isgraph); }

absl::StatusOr<AwsCredentials> Fetch(const std::string& command, absl::Time now) {
  ASSIGN_OR_RETURN(const std::string output, ShellOutput(command, kTimeout, kMaxOutputBytes));
  const json::Scratch document;
  const json::Value root = document->Parse(output);
  AwsCredentials credentials{.key_id = root["AccessKeyId"].String(),
                             .secret = root["SecretAccessKey"].String(),
                             .session_token = root["SessionToken"].String()};
  if (root["Version"].Int() != 1 || credentials.key_id.empty() || credentials.secret.empty() ||
      !IsOneWord(credentials.key_id + credentials.session_token)) {
    return Invalid("it must print JSON with Version 1, AccessKeyId and SecretAccessKey");
  }
  if (root["Expiration"].IsSet() &&
      !absl::ParseTime(absl::RFC3339_full, root["Expiration"].String(), &credentials.expire_time,
                       nullptr)) {
    return Invalid("its Expiration is not an RFC 3339 time");
  }
  if (credentials.expire_time <= now) return Invalid("its credentials have expired");
  return credentials;
}

}  // namespace

std::optional<absl::StatusOr<AwsCredentials>> CredentialProcess::Known(absl::Time now) const {
  const std::lock_guard lock(mutex_);
  if (now >= next_run_ || (latest_.ok() && latest_->expire_time <= now)) return std::nullopt;
  return latest_;
}

absl::StatusOr<AwsCredentials> CredentialProcess::Refresh(absl::Time now) {
  if (auto known = Known(now)) return *std::move(known);
  absl::StatusOr<AwsCredentials> fetched = Fetch(command_, now);
  const std::lock_guard lock(mutex_);
  next_run_ = now + kRest;
  if (fetched.ok()) {
    next_run_ = std::clamp(fetched->expire_time - kRefreshLead, next_run_, now + kLongestUse);
    latest_ = std::move(fetched);
    return latest_;
  }
  const std::string cause = fmt::format("credential_process: {}", Message(fetched.status()));
  log::Error("{}", cause);
  if (!latest_.ok() || latest_->expire_time <= now) latest_ = absl::UnavailableError(cause);
  return latest_;
}

void CredentialProcess::Discard(absl::Time now) {
  const std::lock_guard lock(mutex_);
  latest_ = absl::UnavailableError("credential_process: AWS refused its credentials");
  next_run_ = now + kRest;
  log::Error("{}", Message(latest_.status()));
}

}  // namespace secateur::agent::proxy
