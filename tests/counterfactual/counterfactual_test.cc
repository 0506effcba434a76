// Plays each workload to the stand-in provider twice, directly and through the agent, and holds the
// agent's figures against the two bills. It prints each error; docs/benchmarks.md has the range.

#include <algorithm>
#include <functional>

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "tests/counterfactual/trial.h"
#include "tests/support/tokens/tokenizers.h"

namespace secateur::counterfactual {
namespace {

using standin::Api;
using standin::Caching;
using standin::Conversation;

// It does not bind its thinking, so `--now` can move its conversations.
constexpr char kClaude[] = "claude-opus-5";

struct Workload {
  std::string name;
  std::function<void(Trial&)> play;
  // The error allowed, in percent. docs/accounting.md gives the reason for each that is not 5.
  double most_under = 5;
  double most_over = 5;
};

void PlayOne(Trial& trial, const standin::Opening& opening, int turns) {
  Conversation conversation(opening);
  trial.Play(conversation, turns);
}

std::function<void(Trial&)> Warm(Api api, const std::string& model, int turns = 4,
                                 Caching caching = Caching::kShort) {
  return [=](Trial& trial) {
    for (int i = 0; i < 3; ++i) {
      standin::Opening opening = trial.NextOpening(api, model);
      opening.caching = caching;
      PlayOne(trial, opening, turns);
    }
  };
}

std::function<void(Trial&)> Pausing(Caching caching, absl::Duration pause) {
  return [=](Trial& trial) {
    standin::Opening opening = trial.NextOpening(Api::kMessages, kClaude);
    opening.caching = caching;
    Conversation conversation(opening);
    for (int i = 0; i < 3; ++i) {
      trial.Play(conversation, 3);
      trial.Wait(pause);
    }
  };
}

// Runs `change` in the middle of two conversations, and then starts a third.
std::function<void(Trial&)> Changing(Api api, const std::string& model,
                                     const std::function<void(Trial&)>& change) {
  return [=](Trial& trial) {
    Conversation first(trial.NextOpening(api, model));
    Conversation second(trial.NextOpening(api, model));
    trial.Play(first, 6);
    trial.Play(second, 3);
    change(trial);
    trial.Play(first, 3);
    trial.Play(second, 3);
    PlayOne(trial, trial.NextOpening(api, model), 3);
  };
}

std::function<void(Trial&)> Pasting(int every) {
  return [=](Trial& trial) {
    for (int i = 0; i < 4; ++i) {
      standin::Opening opening = trial.NextOpening(Api::kMessages, kClaude);
      if (i % every == 0) opening.prompt += SourceText(i, 20'000);
      PlayOne(trial, opening, 4);
    }
  };
}

void ChangeNow(Trial& trial) { trial.SetList(trial.toolbox().remove_later, true); }

void Cold(Trial& trial) {
  for (int i = 0; i < 4; ++i) {
    PlayOne(trial, trial.NextOpening(Api::kMessages, kClaude), 1);
    trial.Wait(absl::Minutes(10));
  }
}

void Screenshots(Trial& trial) {
  for (int i = 0; i < 2; ++i) {
    Conversation conversation(trial.NextOpening(Api::kMessages, kClaude));
    for (int turn = 0; turn < 4; ++turn) {
      if (i + turn > 0) conversation.ShowImage(100'000);
      trial.Play(conversation, 1);
    }
  }
}

void OpeningWithScreenshots(Trial& trial) {
  for (int i = 0; i < 8; ++i) {
    Conversation conversation(trial.NextOpening(Api::kMessages, kClaude));
    conversation.ShowImage(100'000 + i);
    trial.Play(conversation, 4);
  }
}

void DeferredTools(Trial& trial) {
  for (int i = 0; i < 2; ++i) {
    standin::Opening opening = trial.NextOpening(Api::kMessages, kClaude);
    for (size_t tool = 1; tool < opening.tools.size(); tool += 2)
      opening.tools[tool].deferred = true;
    Conversation conversation(opening);
    trial.Play(conversation, 2);
    conversation.ReferToTool(opening.tools[3].name);
    trial.Play(conversation, 3);
  }
}

void Compaction(Trial& trial) {
  Conversation conversation(trial.NextOpening(Api::kMessages, kClaude));
  trial.Play(conversation, 6);
  conversation.Compact(SourceText(3, 1500));
  trial.Play(conversation, 4);
}

void Adoption(Trial& trial) {
  trial.SetList({});
  Conversation conversation(trial.NextOpening(Api::kMessages, kClaude));
  trial.Play(conversation, 20);
  trial.SetList(trial.toolbox().remove);
  trial.Restart(false);
  trial.Play(conversation, 4);
}

void UnderTheMinimum(Trial& trial) {
  std::vector<std::string> nearly_all;
  for (const standin::Tool& tool : trial.toolbox().tools) nearly_all.push_back(tool.name);
  nearly_all.erase(nearly_all.begin(), nearly_all.begin() + 3);
  trial.SetList(nearly_all);
  for (int i = 0; i < 3; ++i)
    PlayOne(trial, trial.NextOpening(Api::kMessages, "claude-haiku-4-5"), 4);
}

const Workload kWorkloads[] = {
    {"cold", Cold},
    {"warm", Warm(Api::kMessages, kClaude)},
    {"no caching", Warm(Api::kMessages, kClaude, 4, Caching::kNone)},
    {"expired cache", Pausing(Caching::kShort, absl::Minutes(6))},
    {"one-hour writes", Pausing(Caching::kLong, absl::Minutes(20))},
    {"long conversation",
     [](Trial& trial) {
       PlayOne(trial, trial.NextOpening(Api::kMessages, "claude-opus-5-5"), 40);
     }},
    {"screenshots", Screenshots},
    {"a screenshot in every opening", OpeningWithScreenshots},
    {"deferred tools", DeferredTools},
    {"compaction", Compaction},
    {"list change", Changing(Api::kMessages, kClaude,
                             [](Trial& trial) { trial.SetList(trial.toolbox().remove_later); })},
    {"list change with --now", Changing(Api::kMessages, kClaude, ChangeNow)},
    {"--now across a restart", Changing(Api::kMessages, kClaude,
                                        [](Trial& trial) {
                                          trial.Restart(true);
                                          ChangeNow(trial);
                                        })},
    {"--now after the cache expired", Changing(Api::kMessages, kClaude,
                                               [](Trial& trial) {
                                                 trial.Wait(absl::Minutes(6));
                                                 ChangeNow(trial);
                                               })},
    {"list emptied with --now",
     Changing(Api::kMessages, kClaude, [](Trial& trial) { trial.SetList({}, true); })},
    {"adopted conversation", Adoption, 10},
    {"under the cacheable minimum", UnderTheMinimum, 10},
    {"source pasted into every other opening", Pasting(2), 5, 10},
    {"source pasted into every opening", Pasting(1), 5, 10},
    {"Bedrock Converse in a region", Warm(Api::kConverse, "us.anthropic.claude-opus-5")},
    {"Bedrock with a bare id", Warm(Api::kBedrockInvoke, "anthropic.claude-opus-5")},
    // Hits round down to 128 tokens, which takes some dozens of requests to even out.
    {"OpenAI Chat caching", Warm(Api::kChat, "gpt-5.5", 20)},
    {"OpenAI Responses with billed writes", Warm(Api::kResponses, "gpt-6.1-sol")},
    {"OpenAI with --now", Changing(Api::kResponses, "gpt-5.5", ChangeNow)},
    {"Gemini caching", Warm(Api::kGemini, "gemini-2.5-pro")},
};

// The error of the net saving, as a percentage of avoided plus re-warm. Above 0 is overstated.
double Error(const Workload& workload, const Toolbox& toolbox, const tokens::Tokenizer& tokenizer) {
  Trial direct(toolbox, tokenizer, false);
  Trial pruned(toolbox, tokenizer, true);
  workload.play(direct);
  workload.play(pruned);
  const v1::Counts booked = pruned.Booked();
  EXPECT_EQ(booked.cost_micros(), (pruned.BillNanos() + 500) / 1000);
  EXPECT_EQ(booked.priced_requests(), booked.requests());
  EXPECT_GT(booked.avoided_micros(), 0);
  const double saved = static_cast<double>(direct.BillNanos() - pruned.BillNanos()) / 1000;
  return 100 * (static_cast<double>(booked.net_micros()) - saved) /
         static_cast<double>(booked.avoided_micros() + booked.rewarm_micros());
}

TEST(CounterfactualTest, ProjectionIsWhatEnforcingWouldSaveAndChangesNoBill) {
  const Toolbox toolbox = Toolboxes().back();
  Trial direct(toolbox, testing::Cl100k(), false);
  Trial observed(toolbox, testing::Cl100k(), true);
  Trial pruned(toolbox, testing::Cl100k(), true);
  observed.SetList(toolbox.remove, false, v1::MODE_OBSERVE);
  for (Trial* trial : {&direct, &observed, &pruned}) Warm(Api::kMessages, kClaude)(*trial);

  EXPECT_EQ(observed.BillNanos(), direct.BillNanos());
  const v1::Counts booked = observed.Booked();
  EXPECT_EQ(booked.avoided_micros(), 0);
  EXPECT_EQ(booked.rewarm_micros(), 0);
  const int64_t saved = (direct.BillNanos() - pruned.BillNanos()) / 1000;
  EXPECT_LE(std::abs(booked.projected_micros() - saved), saved / 20);
}

TEST(CounterfactualTest, NetSavingIsTheDifferenceOfTheTwoBills) {
  const std::vector<Toolbox> toolboxes = Toolboxes();
  fmt::print("| Workload | cl100k | p50k |\n|---|---|---|\n");
  for (const Workload& workload : kWorkloads) {
    std::string row = "| " + workload.name + " |";
    for (const tokens::Tokenizer* tokenizer : {&testing::Cl100k(), &testing::P50k()}) {
      std::vector<double> errors;
      for (const Toolbox& toolbox : toolboxes) {
        SCOPED_TRACE(workload.name + ", cutting " + toolbox.name);
        errors.push_back(Error(workload, toolbox, *tokenizer));
        EXPECT_GE(errors.back(), -workload.most_under);
        EXPECT_LE(errors.back(), workload.most_over);
      }
      row += fmt::format(" {:+.1f}% to {:+.1f}% |", std::ranges::min(errors),
                         std::ranges::max(errors));
    }
    fmt::print("{}\n", row);
  }
  if (toolboxes.size() == 1) GTEST_SKIP() << "ran without the published MCP servers' tools";
}

}  // namespace
}  // namespace secateur::counterfactual
