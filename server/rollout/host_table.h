#pragma once

#include <cstdint>
#include <span>

#include <absl/container/flat_hash_map.h>
#include <absl/functional/function_ref.h>

#include "secateur/v1/gate_sums.pb.h"

namespace secateur::rollout {

// A map from a host's number to some figures, which works on the message that it is stored as. So a
// table of a whole fleet costs no more to load than to parse. It borrows the message.
class HostTable {
 public:
  // Each host has `width` figures.
  HostTable(v1::HostFigures& stored, int width);

  // Zeros for a new host. Valid until another is added.
  std::span<int64_t> Of(int64_t host);
  void ForEach(absl::FunctionRef<void(int64_t host, std::span<const int64_t>)> visit) const;

  // Call it before the message is stored.
  void Sort();

 private:
  std::span<int64_t> At(int place) const;

  v1::HostFigures& stored_;
  const int width_;
  // The first hosts are in order. The places of the rest are in `added_`.
  int sorted_;
  absl::flat_hash_map<int64_t, int> added_;
};

}  // namespace secateur::rollout
