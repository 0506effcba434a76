#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string>
#include <unordered_map>

#include "secateur/v1/rollout.pb.h"
#include "server/advice/impact.h"
#include "server/rollout/plan/schedule.h"
#include "server/store/hosts.h"

namespace secateur::rollout {

// Adds up the agents' rows into the figures that a running rollout's gate judges. It borrows the
// rollout and the lists. Hosts go by number.
class GateTally {
 public:
  GateTally(const v1::Rollout& rollout, const Schedule& schedule, const tools::FleetLists& fleet);

  // A row of the rollout's list, from its first step on.
  void AddListRow(int64_t host, const v1::RevisionRow& row);
  // A new list has no old revision, so its control is every other conversation of its hosts.
  void AddHostTotal(int64_t host, const v1::RevisionRow& row);

  // Whether Finish has any use for the hosts.
  bool NamesHosts() const {
    return !harmed_hosts_.empty() || !calls_.empty() || !old_calls_.empty();
  }
  v1::GateFigures Finish(std::span<const server::Host> hosts);

 private:
  // Of one host, on one side.
  struct Use {
    int64_t conversations = 0;
    int64_t calls = 0;
  };
  using UseByHost = std::unordered_map<int64_t, Use>;
  using CallsByHost = std::map<int64_t, std::map<tools::ReportedTool, int64_t>>;

  // What the change may do to a tool.
  struct Stake {
    bool removed = false;
    bool deferred = false;
  };

  Stake StakeOf(const v1::ToolCalls& calls);
  void AddCalls(const google::protobuf::RepeatedPtrField<v1::ToolCalls>& calls, int64_t host,
                CallsByHost& sums);
  void AddToControl(int64_t host, const v1::RevisionRow& row, int64_t sign);
  void AddUse(const v1::RevisionRow& row, int64_t sign, Use& use);
  void AddRemovedCalls(std::span<const server::Host> hosts);
  void SumUse();

  const v1::Rollout& rollout_;
  tools::Impact impact_;
  // Unix seconds: when the current step began to bake, and when a host first enforced the change.
  const int64_t step_minute_;
  const int64_t enforced_minute_;
  const bool observes_;
  // Every row names the same few tools. The key is kept to spare an allocation each time.
  std::unordered_map<std::string, Stake> stakes_;
  std::string key_;
  v1::GateFigures figures_;
  std::set<int64_t> harmed_hosts_;
  // To tools that the change may remove, from the rows of the new revision and of the old.
  CallsByHost calls_;
  CallsByHost old_calls_;
  UseByHost new_use_;
  UseByHost old_use_;
};

}  // namespace secateur::rollout
