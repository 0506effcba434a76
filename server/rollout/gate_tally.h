#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/functional/function_ref.h>

#include "secateur/v1/gate_sums.pb.h"
#include "secateur/v1/rollout.pb.h"
#include "server/advice/impact.h"
#include "server/rollout/host_table.h"
#include "server/rollout/plan/schedule.h"
#include "server/store/hosts.h"

namespace secateur::rollout {

// Adds up the agents' rows into the figures that a running rollout's gate judges. A new list has no
// old revision, so its control is every other conversation of its hosts: their totals, which are
// the rows with no list, less the list's own.
//
// The sums are in three parts, by when they begin: at the first step, at the first that enforced
// the change, and at the current one. A tally goes on from the stored parts that still fit the
// rollout, and needs only what has changed in their rows. The other parts start afresh and need
// every row, which after a step are those of a minute or two. Whatever can change without a row
// changing, such as a host's labels, is applied only in Finish.
//
// It borrows the rollout and the lists. Hosts go by number, and times are Unix seconds.
class GateTally {
 public:
  static constexpr int kMaxHarmedNames = 100;
  static constexpr int64_t kNever = INT64_MAX;

  GateTally(const v1::Rollout& rollout, const Schedule& schedule, const tools::FleetLists& fleet,
            v1::GateSums stored = {});

  // From when on the fresh parts need the list's rows, and the totals. It may be kNever.
  int64_t ListRowsFrom() const;
  int64_t TotalsFrom() const;
  bool HasFreshParts() const { return fresh_.rollout || fresh_.enforced || fresh_.step; }
  void AddRow(int64_t host, const v1::RevisionRow& row) { Add(fresh_, host, row, 1); }

  // For the stored parts: takes a row out as it was, with a `sign` of -1, or puts it in as it is.
  void ChangeRow(int64_t host, const v1::RevisionRow& row, int64_t sign) {
    Add({!fresh_.rollout, !fresh_.enforced, !fresh_.step}, host, row, sign);
  }

  // Those that Finish must be given.
  std::vector<int64_t> HostsToName() const;
  // `hosts` are in order of name. Only the totals of a host that `is_target` count.
  v1::GateFigures Finish(std::span<const server::Host> hosts,
                         absl::FunctionRef<bool(int64_t host)> is_target);

  // After Finish: what a later tally can go on from.
  const v1::GateSums& Sums();

 private:
  using CallsByHost = std::map<int64_t, std::map<tools::ReportedTool, int64_t>>;

  struct Parts {
    bool rollout = false;
    bool enforced = false;
    bool step = false;
  };

  // Makes `sums_` fit the rollout, and returns the parts that it had to empty.
  Parts DropWhatNoLongerFits(const Schedule& schedule);
  int64_t ControlFrom() const;
  v1::ToolStake JudgeStake(const v1::ToolCalls& calls);
  const v1::ToolStake& StakeOf(const v1::ToolCalls& calls);
  const std::string& KeyOf(const v1::ToolCalls& calls);

  void Add(Parts parts, int64_t host, const v1::RevisionRow& row, int64_t sign);
  void AddNewRevision(Parts parts, int64_t host, const v1::RevisionRow& row, int64_t sign);
  void AddToControl(Parts parts, int64_t host, const v1::RevisionRow& row, int64_t sign);
  void AddTotal(Parts parts, int64_t host, const v1::RevisionRow& row, int64_t sign);
  void AddCalls(const google::protobuf::RepeatedPtrField<v1::ToolCalls>& calls, int64_t host,
                int64_t sign, CallsByHost& sums);
  void AddUse(const v1::RevisionRow& row, int64_t sign, std::span<int64_t> use);

  void NameHarmedHosts(std::span<const server::Host> hosts);
  void FinishCalls(std::span<const server::Host> hosts, v1::GateFigures& figures);
  void FinishUse(absl::FunctionRef<bool(int64_t host)> is_target, v1::GateFigures& figures) const;

  const v1::Rollout& rollout_;
  const int64_t start_minute_;
  const bool defers_;
  tools::Impact impact_;
  v1::GateSums sums_;
  const Parts fresh_;

  // Places in the stakes. Every row names the same few tools, so the key is kept to spare an
  // allocation each time.
  absl::flat_hash_map<std::string, int> stakes_;
  std::string key_;
  CallsByHost calls_;
  CallsByHost old_calls_;
  HostTable new_use_;
  HostTable old_use_;
  HostTable totals_;
  // Those that the sums do not have yet.
  std::set<int64_t> newly_harmed_;
};

}  // namespace secateur::rollout
