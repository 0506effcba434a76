#pragma once

#include <string>

#include "secateur/v1/rollout.pb.h"
#include "server/rollout/plan/schedule.h"

namespace secateur::rollout {

struct GateVerdict {
  v1::GateResult result = v1::GATE_RESULT_PASSING;
  // With the figures. Empty if it passes.
  std::string reason;
  v1::DeferralTest deferral = v1::DEFERRAL_TEST_UNSPECIFIED;
};

struct GateQuestion {
  // Some hosts enforce the new revision. Otherwise they only observe it.
  bool enforced = false;
  // The bake is over. Until then the gate is asked again and again, so it demands stronger proof.
  bool due = false;
  // The entries that the new revision adds to `remove`, which a failure names.
  google::protobuf::RepeatedPtrField<std::string> removes;
  // Whether it adds to `defer`, and to `cache`.
  bool defers = false;
  bool caches = false;
};

GateVerdict JudgeGate(const v1::GateFigures& figures, const GateLimits& limits,
                      const GateQuestion& question);

// "a, b and 3 more". `all` is how many there are, if `names` has only the first.
std::string NameSome(const google::protobuf::RepeatedPtrField<std::string>& names, int most,
                     int64_t all = 0);

}  // namespace secateur::rollout
