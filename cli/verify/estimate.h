#pragma once

#include <cstdint>
#include <string>

#include "cli/verify/route.h"
#include "common/pricing/usage.h"
#include "secateur/v1/lists.pb.h"

namespace secateur::verify {

// The tokens that an agent would book as saved, if the first request that it ever saw were `body`,
// edited by `lists` and billed as `usage`.
int64_t EstimateSaving(const Route& route, const std::string& body, const v1::ListSet& lists,
                       const pricing::Usage& usage);

}  // namespace secateur::verify
