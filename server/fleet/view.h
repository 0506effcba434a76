#pragma once

#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "common/rules/selector.h"
#include "common/sql/connection.h"
#include "secateur/v1/list_edit.pb.h"
#include "secateur/v1/rollout.pb.h"
#include "server/fleet/list_timeline.h"
#include "server/rollout/plan/schedule.h"
#include "server/store/hosts.h"

namespace secateur::v1 {
class Config;
class ListVerdict;
}  // namespace secateur::v1

namespace secateur::server {

// What the database said, at one moment, that each host should run. Not thread-safe.
class FleetView {
 public:
  static absl::StatusOr<FleetView> Load(sql::Connection& db);

  // Without its pricing and its history. Hosts that are told the same share one.
  std::shared_ptr<const v1::Config> ConfigFor(const Host& host);

  // What is sent to a host: its config with the history of its lists.
  struct Delivery {
    std::shared_ptr<const v1::Config> config;
    // Unlike the config's version, this changes with the history too.
    std::string digest;
  };
  // DeliveryFor needs it, from the same transaction as Load.
  absl::Status LoadHistory(sql::Connection& db, absl::Time now);
  const Delivery& DeliveryFor(const Host& host);

  // Why each list does or does not apply.
  std::vector<v1::ListVerdict> Explain(const Host& host) const;

 private:
  // What a host gets of a revision that a rollout is bringing in.
  enum class Exposure {
    kNone,
    // Observed, on top of the revision in force.
    kObserved,
    // In place of the revision in force.
    kApplied,
  };

  struct Running {
    v1::Rollout rollout;
    rollout::Schedule schedule;
  };

  struct Entry {
    v1::ListRevision revision;
    // Into `selectors_`.
    size_t selector = 0;
  };

  // All about a host that its config depends on.
  struct Situation {
    std::vector<bool> matches;
    std::vector<Exposure> exposures;
    auto operator<=>(const Situation&) const = default;
  };

  absl::StatusOr<Entry> MakeEntry(v1::ListRevision revision);
  Situation SituationOf(const Host& host) const;
  bool IsDisplaced(const Entry& in_force, const Situation& situation) const;
  void AddCurrent(const Situation& situation, v1::Config& config) const;

  std::map<std::string, size_t> selector_indexes_;
  std::vector<Selector> selectors_;
  // Those that also had terms about callers, which the agent judges.
  std::vector<size_t> about_callers_;
  std::vector<Entry> in_force_;
  std::vector<Entry> staged_;
  // One for each of `staged_`.
  std::vector<Running> running_;
  ListTimeline timeline_;
  v1::Halt halt_ = v1::HALT_UNSPECIFIED;
  int64_t move_generation_ = 0;
  std::string pricing_version_;
  std::map<Situation, std::shared_ptr<const v1::Config>> configs_;
  // By config, the past selectors that the host matches, and whether its agent reads a history.
  std::map<std::tuple<const v1::Config*, std::vector<bool>, bool>, Delivery> deliveries_;
};

}  // namespace secateur::server
