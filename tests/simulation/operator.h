#pragma once

#include <memory>
#include <random>
#include <string>
#include <vector>

#include "server/admin/api.h"
#include "server/store/hosts.h"
#include "tests/support/paths.h"

namespace secateur::simulation {

// Changes a real server's lists at random, one change a day, and tells what it then sends each
// host.
class Operator {
 public:
  // With `defers`, lists also defer and compact tools.
  Operator(std::mt19937_64& random, size_t hosts, bool defers);

  // A new list, a rollback, a switch of mode, an `apply` of several lists, or a step of a rollout
  // that splits the hosts. Lifts a halt.
  void ChangeLists();
  void Halt();

  // One for each host.
  std::vector<v1::Policy> Policies();

  int changes() const { return changes_; }
  int applies() const { return applies_; }
  int rollout_steps() const { return rollout_steps_; }

 private:
  bool OneIn(size_t n) { return random_() % n == 0; }
  // As the fields of a ToolList, or of a ListPatch.
  std::string RandomFields(bool as_patch);
  void SteerRollout();
  // Throws if it fails.
  template <typename Response, typename Request>
  void Ask(const std::string& text);

  std::mt19937_64& random_;
  const bool defers_;
  absl::Time now_ = absl::FromUnixSeconds(1'800'000'000);
  testing::TempFolder folder_;
  std::unique_ptr<sql::Database> database_;
  server::FleetPolicy settings_;
  server::Api api_;
  std::vector<server::Host> hosts_;
  bool halted_ = false;
  bool rolling_out_ = false;
  int changes_ = 0;
  int applies_ = 0;
  int rollout_steps_ = 0;
};

}  // namespace secateur::simulation
