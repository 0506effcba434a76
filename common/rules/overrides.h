#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "secateur/v1/host_overrides.pb.h"

// What a host does on its own, in words.
namespace secateur::rules {

// The list in which a host's keeps take effect.
inline constexpr std::string_view kKeepsList = "local-keep";

// Such as "Workflow until 2027-01-09T11:00:00Z".
std::string KeepText(const v1::Keep& keep);

// Such as "halted, 2 keeps, own list"; empty if there is nothing.
std::string OverridesSummary(const v1::HostOverrides& overrides);

struct OverrideChange {
  // As the audit log has it.
  std::string_view action;
  std::string detail;
};

// At most one for each kind of override.
std::vector<OverrideChange> OverrideChanges(const v1::HostOverrides& before,
                                            const v1::HostOverrides& after);

}  // namespace secateur::rules
