#pragma once

#include <span>
#include <string_view>

namespace secateur::sample {

// A call that an operator of the sample fleet made.
struct OperatorCall {
  int days_ago = 0;
  std::string_view rpc;
  // JSON.
  std::string_view request;
};

std::span<const OperatorCall> Story();

}  // namespace secateur::sample
