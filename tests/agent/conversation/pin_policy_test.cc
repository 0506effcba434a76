#include "agent/conversation/pin_policy.h"

#include <gtest/gtest.h>

#include "tests/support/proto.h"

namespace secateur::agent {
namespace {

FrozenListsPtr Removing(const std::string& tool) {
  return Freeze(testing::FromText<v1::ListSet>("lists { name: 'l' remove: '" + tool + "' }"));
}

TEST(ChooseEditTest, FollowsThePinUnlessAskedToMoveAndFreeTo) {
  using enum EditSource;
  using enum PinState;
  const Pin old{.edit = {.lists = Removing("A")}};
  const Pin same{.edit = {.lists = Removing("B")}};
  const Pin unedited;
  const Terms usual{.current = Removing("B")};
  const Terms now{.current = Removing("B"), .move_generation = 1};
  const Terms pool{.current = Removing("B"), .pool = true};
  const Terms halt{.current = NoLists(), .halt = v1::HALT_OBSERVE};
  const Terms strict{.current = NoLists(), .halt = v1::HALT_STRICT};
  const struct {
    const char* name;
    Situation situation;
    const Terms& terms;
    Choice want;
  } kCases[] = {
      {"an opening", {.opening = true}, usual, {kCurrentLists, kOpening}},
      {"known", {.pin = &old}, usual, {kPin, kPinned}},
      {"unknown", {}, usual, {kCurrentListsSparingCalls, kAdopted}},
      {"unknown and bound", {.bound = true}, usual, {kNoLists, kAdopted}},
      {"the same in a pool", {.bound = true}, pool, {kCurrentLists, kAdopted}},
      {"the same after a load",
       {.bound = true, .has_loaded = true},
       usual,
       {kCurrentLists, kAdopted}},
      {"a job starts again",
       {.pin = &old, .restarted = true},
       usual,
       {kCurrentListsSparingCalls, kAdopted}},
      {"but not if bound", {.bound = true, .pin = &old, .restarted = true}, usual, {kPin, kPinned}},
      {"--now", {.pin = &old}, now, {kCurrentListsSparingCalls, kMoved}},
      {"--now to the lists it has", {.pin = &same}, now, {kPin, kMoved}},
      {"--now and bound", {.bound = true, .pin = &old}, now, {kPin, kPinned}},
      {"halt", {.pin = &old}, halt, {kCurrentListsSparingCalls, kMoved}},
      {"halt and bound", {.bound = true, .pin = &old}, halt, {kPin, kPinned}},
      {"a strict halt", {.bound = true, .pin = &old}, strict, {kUntouched, kMoved}},
      {"an opening under it", {.opening = true}, strict, {kUntouched, kOpening}},
      {"a count with no pin", {.auxiliary = true}, usual, {kUntouched, kAdopted}},
      {"a count with one", {.pin = &old, .auxiliary = true}, usual, {kPin, kPinned}},
      {"an attested opening", {.opening = true, .attested = true}, usual, {kUntouched, kOpening}},
      {"attested, and pinned before", {.pin = &old, .attested = true}, usual, {kPin, kPinned}},
      {"attested, and --now", {.pin = &unedited, .attested = true}, now, {kPin, kPinned}},
  };
  for (const auto& c : kCases) EXPECT_EQ(ChooseEdit(c.situation, c.terms), c.want) << c.name;
}

TEST(ChooseRemedyTest, TriesOnlyWhatCouldPass) {
  using enum Remedy;
  constexpr RefusalCause kBinding = RefusalCause::kBoundThinking;
  const struct {
    const char* name;
    RefusedAttempt refusal;
    Remedy want;
  } kCases[] = {
      {"an edit", {}, kSendOriginal},
      {"then the original", {.tried_original = true}, kNone},
      {"not the edit's fault", {.cause = RefusalCause::kNotTheEdit}, kNone},
      {"a signed body", {.body_is_fixed = true}, kNone},
      {"a bound conversation's own error", {.bound = true, .pinned = true}, kNone},
      {"a guess for one", {.bound = true}, kSendOriginal},
      {"a lost pin", {.cause = kBinding}, kSearch},
      {"a search at its limit", {.cause = kBinding, .resends = kMostResends}, kNone},
      {"a move that was bound after all",
       {.cause = kBinding, .pinned = true, .pin_is_certain = true},
       kReturnToPin},
      {"a pin that may be another's",
       {.cause = kBinding, .pinned = true, .tried_pin = true},
       kSearch},
      {"the client's own change",
       {.cause = kBinding, .pinned = true, .pin_is_certain = true, .tried_pin = true},
       kNone},
      {"a forced tool that is missing",
       {.bound = true, .pinned = true, .needs_missing_tool = true},
       kExplain},
  };
  for (const auto& c : kCases) EXPECT_EQ(ChooseRemedy(c.refusal), c.want) << c.name;
}

}  // namespace
}  // namespace secateur::agent
