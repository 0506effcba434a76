#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "agent/accounting/account.h"
#include "agent/pipeline/pipeline.h"
#include "common/tokens/tokenizer.h"
#include "demo/standin/client.h"
#include "demo/standin/provider.h"
#include "tests/support/paths.h"

namespace secateur::counterfactual {

// Tools to offer, and what to cut from them.
struct Toolbox {
  std::string name;
  std::vector<standin::Tool> tools;
  // The first list, and the one that it changes to. Neither removes the first tool.
  std::vector<std::string> remove;
  std::vector<std::string> remove_later;
};

// One play of a workload to a fresh provider, directly or through an agent.
class Trial {
 public:
  Trial(const Toolbox& toolbox, const tokens::Tokenizer& tokenizer, bool through_agent);

  // A conversation with the toolbox's tools and a first message of its own.
  standin::Opening NextOpening(standin::Api api, const std::string& model);
  // Each turn calls a tool that returns one of the project's sources, and takes 20 seconds.
  void Play(standin::Conversation& conversation, int turns);
  void Wait(absl::Duration duration) { seconds_ += absl::ToInt64Seconds(duration); }

  void SetList(const std::vector<std::string>& remove, bool now = false,
               v1::Mode mode = v1::MODE_ENFORCE);
  // Starts the agent again; it keeps its accounts, and its pins if asked to.
  void Restart(bool keep_pins);

  const Toolbox& toolbox() const { return toolbox_; }
  int64_t BillNanos() const { return provider_.GetBill().nanos; }
  v1::Counts Booked();

 private:
  absl::Time Now() const { return absl::FromUnixSeconds(seconds_); }

  const Toolbox& toolbox_;
  const bool through_agent_;
  std::atomic<int64_t> seconds_ = 1'800'000'000;
  int openings_ = 0;
  int turns_ = 0;
  standin::Provider provider_;
  agent::Settings settings_;
  testing::TempFolder folder_;
  std::unique_ptr<sql::Database> database_;
  std::unique_ptr<agent::Account> account_;
  std::unique_ptr<agent::PinBook> pins_;
  std::unique_ptr<agent::Pipeline> pipeline_;
};

// Source text of about this size. Each `index` gives another.
std::string SourceText(int index, size_t bytes);

// One toolbox made of the project's protocol files, and those of real MCP servers if they are
// there.
std::vector<Toolbox> Toolboxes();

}  // namespace secateur::counterfactual
