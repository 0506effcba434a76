#pragma once

#include <cstdint>

#include "agent/edit/edit_spec.h"

namespace secateur::agent {

// The edit that a conversation keeps. It never changes: a conversation that moves gets a new pin,
// and its forks keep the old one.
struct Pin {
  uint64_t conversation = 0;
  // Without what each request brings by itself: its references, and the loads in its history.
  EditSpec edit;
  // See pins.proto.
  int64_t generation = 0;
  int adopted_at = 0;
  uint64_t examples = 0;
  bool cuts = false;
};

}  // namespace secateur::agent
