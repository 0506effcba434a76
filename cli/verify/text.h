#pragma once

#include <string>

#include "secateur/v1/verify.pb.h"

namespace secateur::verify {

// `run` without what could identify an organisation: the upstream's name and URL, unless they are a
// vendor's, and any decoration of the model's name.
v1::Verification ForPublic(v1::Verification run);

// A table of the trials, and under it what the agent no longer does.
std::string Describe(const v1::Verification& run);

}  // namespace secateur::verify
