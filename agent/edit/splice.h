#pragma once

#include <span>
#include <string>
#include <string_view>

#include "agent/edit/plan.h"
#include "common/json/edits.h"

namespace secateur::agent {

// The most that hiding a tool adds to it.
inline constexpr std::string_view kDeferMember = R"("defer_loading":true)";

// A tool's entry, with `defer_loading` and with no cache breakpoint.
std::string Hidden(std::string_view entry);

// Whether no tool of some family is left, so that keys outside the tools may have to go.
bool EmptiesAFamily(const Request& request, const Plan& plan);

// Turns a plan into edits of the request's tools. Returns whether any of them lies outside the
// tool arrays.
bool SpliceTools(const Request& request, const Plan& plan, json::Edits& edits);

// Hands the model the tools that it has loaded. No other edit touches a history.
void SpliceLoads(const Request& request, const Plan& plan, std::span<const Load> loads,
                 json::Edits& edits);

}  // namespace secateur::agent
