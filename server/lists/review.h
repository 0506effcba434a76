#pragma once

#include <optional>
#include <span>

#include "secateur/v1/list_edit.pb.h"
#include "server/advice/slips.h"
#include "server/fleet/call.h"

namespace secateur::server {

// Tells people about changes before they are made. It borrows the call and the hosts.
class Reviewer {
 public:
  Reviewer(Call& call, std::span<const Host> hosts);

  // The differences, and which of the hosts they touch.
  v1::ListChange Describe(rules::Change change) const;

  absl::Status AddWarnings(rules::Change change, v1::Review& review);

 private:
  Call& call_;
  std::span<const Host> hosts_;
  tools::Vocabulary vocabulary_;
  bool knows_tools_ = false;
};

}  // namespace secateur::server
