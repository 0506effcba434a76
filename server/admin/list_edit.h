#pragma once

#include <optional>
#include <span>
#include <string>

#include "secateur/v1/list_edit.pb.h"
#include "server/store/hosts.h"

// Working out a change to a list. Nothing here stores anything.
namespace secateur::server {

// The differences, and which of `hosts` they touch. Null `after` is a deletion.
v1::ListChange DescribeChange(const std::optional<v1::ListRevision>& before,
                              const v1::ToolList* after, std::span<const Host> hosts);

}  // namespace secateur::server
