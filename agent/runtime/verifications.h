#pragma once

#include <string>

#include <absl/status/status.h>

#include "secateur/v1/verify.pb.h"

// What `secateur verify` has found. It is a file in the agent's data folder, so it needs no server
// and outlasts a restart.
namespace secateur::agent {

// Empty if there is no such file.
v1::Verifications ReadVerifications(const std::string& data_folder);

// Replaces an earlier run for the same upstream, model and dialect, but keeps what that run found
// where this one could not test.
absl::Status AddVerification(const std::string& data_folder, v1::Verification run);

absl::Status ForgetVerifications(const std::string& data_folder, const std::string& upstream);

}  // namespace secateur::agent
