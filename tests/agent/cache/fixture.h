#pragma once

#include <cstdlib>
#include <functional>
#include <string>

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/support/host/simulated_host.h"
#include "tests/support/paths.h"
#include "tests/support/tokens/tokenizers.h"

namespace secateur::testing {

inline standin::Options Cl100kProvider() {
  return {.count_tokens = [](std::string_view text) { return Cl100k().Count(text); }};
}

// Source text of about that size; each `index` gives another.
inline std::string Filler(size_t index, size_t bytes) {
  static const std::string kText = Contents(SourcePath("tests/data/counterfactual/protocol.txt"));
  const size_t start = kText.find('\n', index * 997 % (kText.size() - bytes - 200)) + 1;
  return fmt::format("{}\n{}", index,
                     kText.substr(start, kText.rfind('\n', start + bytes) - start));
}

// About 5,000 tokens of tools and 500 of system prompt.
inline standin::Opening Task(size_t index, standin::Caching caching = standin::Caching::kShort) {
  standin::Opening opening{.model = "claude-opus-5-6",
                           .system = Filler(0, 2000),
                           .prompt = Filler(1000 + index, 2000),
                           .caching = caching};
  for (const char* name : {"Read", "Grep", "mcp__a__one", "mcp__a__two", "mcp__b__one"}) {
    opening.tools.push_back({name, Filler(opening.tools.size() + 1, 4000)});
  }
  return opening;
}

// Turns that each call a tool, ten seconds apart.
inline void Work(SimulatedHost& host, standin::Conversation& conversation, int turns) {
  for (int turn = 0; turn < turns; ++turn) {
    conversation.SetToolResult(Filler(absl::ToUnixSeconds(host.now()), 3000));
    const standin::Response response = conversation.Turn(host.transport(), {.calls = {{"Read"}}});
    ASSERT_EQ(response.status, 200) << response.Body();
    host.Wait(absl::Seconds(10));
  }
}

// A turn that ends with an answer for the person.
inline void Finish(SimulatedHost& host, standin::Conversation& conversation) {
  const standin::Response response = conversation.Turn(host.transport(), {});
  ASSERT_EQ(response.status, 200) << response.Body();
}

// The same workload with no agent, and with one.
struct TwoBills {
  SimulatedHost direct{Cl100kProvider()};
  SimulatedHost agent{Cl100kProvider()};

  void Play(const std::function<void(SimulatedHost&)>& workload) {
    workload(direct);
    workload(agent);
  }
  int64_t saved() const { return direct.BillMicros() - agent.BillMicros(); }

  // Spend is exact, and the net saving is within 5% of the difference between the bills.
  void ExpectTrueFigures() {
    const v1::Counts booked = agent.Booked();
    EXPECT_EQ(booked.cost_micros(), agent.BillMicros());
    EXPECT_LE(std::abs(booked.net_micros() - saved()), std::abs(saved()) / 20 + 2)
        << "saved " << saved() << ", booked " << booked.ShortDebugString();
  }
};

}  // namespace secateur::testing
