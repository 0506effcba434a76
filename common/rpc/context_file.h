#pragma once

#include <string>

#include "common/rpc/client.h"

// An operator's way to a server, such as admin.yaml: the keys `server`, `token` and `ca`.
namespace secateur::rpc {

// NOT_FOUND if there is no such file.
absl::StatusOr<Endpoint> ReadContextFile(const std::string& path);

absl::Status WriteContextFile(const std::string& path, const Endpoint& endpoint);

// `text` trimmed, if it looks like an operator's token. An error never repeats it.
absl::StatusOr<std::string> ParseOperatorToken(std::string_view text);

}  // namespace secateur::rpc
