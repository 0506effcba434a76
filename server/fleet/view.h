#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "common/rules/selector.h"
#include "common/sql/connection.h"
#include "secateur/v1/list_edit.pb.h"
#include "server/store/hosts.h"

namespace secateur::v1 {
class Config;
class ListVerdict;
}  // namespace secateur::v1

namespace secateur::server {

// What a host gets of a revision that is on its way in.
enum class Exposure {
  kNone,
  // Observed, on top of the revision in force.
  kObserved,
  // In place of the revision in force.
  kApplied,
};

// A revision that some hosts get before it is in force. Its own selector still has to match.
struct StagedRevision {
  v1::ListRevision revision;
  // Must give the same answer for the same host until the next MarkChanged.
  std::function<Exposure(const Host&)> exposure;
};

// Reads the staged revisions, at most one a list. May be null.
using LoadStaged = std::function<absl::StatusOr<std::vector<StagedRevision>>(sql::Connection&)>;

// What the database said, at one moment, that each host should run. Not thread-safe.
class FleetView {
 public:
  static absl::StatusOr<FleetView> Load(sql::Connection& db, const LoadStaged& staged,
                                        absl::Time now);

  // Without its pricing. Hosts that are told the same share one.
  std::shared_ptr<const v1::Config> ConfigFor(const Host& host);

  // Why each list does or does not apply.
  std::vector<v1::ListVerdict> Explain(const Host& host) const;

 private:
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
  void AddEarlier(const Situation& situation, v1::Config& config) const;

  std::map<std::string, size_t> selector_indexes_;
  std::vector<Selector> selectors_;
  std::vector<Entry> in_force_;
  std::vector<Entry> staged_;
  std::vector<std::function<Exposure(const Host&)>> exposures_;
  // Oldest first: those in force 30 days ago, and then each one since.
  std::vector<Entry> history_;
  v1::Halt halt_ = v1::HALT_UNSPECIFIED;
  int64_t move_generation_ = 0;
  std::string pricing_version_;
  std::map<Situation, std::shared_ptr<const v1::Config>> configs_;
};

}  // namespace secateur::server
