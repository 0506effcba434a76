#pragma once

#include <optional>
#include <span>
#include <string>

#include "secateur/v1/list_edit.pb.h"
#include "server/store/hosts.h"

// Working out a change to a list. Nothing here stores anything.
namespace secateur::server {

// `before` with the patch applied, checked and normalised, and with no revision number.
absl::StatusOr<v1::ToolList> Patched(const std::optional<v1::ListRevision>& before,
                                     const v1::ListPatch& patch);

// `list` with a definite mode, no repeated names and no revision number, or what is wrong with it.
absl::StatusOr<v1::ToolList> Normalized(v1::ToolList list);

// The differences, and which of `hosts` they touch. Null `after` is a deletion.
v1::ListChange DescribeChange(const std::optional<v1::ListRevision>& before,
                              const v1::ToolList* after, std::span<const Host> hosts);

}  // namespace secateur::server
