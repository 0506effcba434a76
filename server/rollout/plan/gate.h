#pragma once

#include <string>

#include "secateur/v1/rollout.pb.h"
#include "server/rollout/plan/schedule.h"

namespace secateur::rollout {

struct GateVerdict {
  enum class Kind { kPassing, kInconclusive, kFailed };

  Kind kind = Kind::kPassing;
  // With the figures. Empty if it passes.
  std::string reason;
};

struct GateQuestion {
  // Some hosts enforce the new revision. Otherwise they only observe it.
  bool enforced = false;
  // The bake is over. Until then the gate is asked again and again, so it demands stronger proof.
  bool due = false;
};

GateVerdict JudgeGate(const v1::GateFigures& figures, const GateLimits& limits,
                      GateQuestion question);

}  // namespace secateur::rollout
