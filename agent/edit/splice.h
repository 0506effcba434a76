#pragma once

#include "agent/edit/plan.h"
#include "common/json/edits.h"

namespace secateur::agent {

// The most that bringing a tool back deferred adds to it.
inline constexpr std::string_view kDeferMember = R"("defer_loading":true)";

// Turns a plan that has a cut into edits of the request's body. Returns whether any of them lies
// outside the tool arrays.
bool Splice(const Request& request, const Plan& plan, json::Edits& edits);

}  // namespace secateur::agent
