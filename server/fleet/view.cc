#include "server/fleet/view.h"

#include <algorithm>

#include "common/base/status.h"
#include "common/base/text.h"
#include "common/rules/audience.h"
#include "common/rules/list_history.h"
#include "common/rules/lists.h"
#include "secateur/v1/admin_hosts.pb.h"
#include "secateur/v1/config.pb.h"
#include "secateur/v1/link.pb.h"
#include "server/rollout/plan/machine.h"
#include "server/store/lists.h"
#include "server/store/rollouts.h"
#include "server/store/settings.h"

namespace secateur::server {
namespace {

// A 0.1.0 agent tries at most four of them, and every host is sent them with each change.
constexpr int kMaxEarlierSets = 6;
constexpr size_t kMaxEarlierBytes = 64 << 10;

// For an agent that knows only `earlier`.
void SpellOutHistory(v1::Policy& policy) {
  size_t bytes = 0;
  for (rules::ListHistory history(policy);
       policy.earlier_size() < kMaxEarlierSets && history.Next();) {
    v1::ListSet set = history.Copy();
    bytes += set.ByteSizeLong();
    if (bytes > kMaxEarlierBytes && policy.earlier_size() > 0) break;
    *policy.add_earlier() = std::move(set);
  }
  policy.clear_history();
}

}  // namespace

absl::StatusOr<FleetView> FleetView::Load(sql::Connection& db) {
  FleetView view;
  ASSIGN_OR_RETURN(const Settings settings, GetSettings(db));
  view.halt_ = settings.halt;
  view.move_generation_ = settings.move_generation;
  view.pricing_version_ = settings.pricing_version;

  ASSIGN_OR_RETURN(std::vector<v1::ListRevision> in_force, ListsInForce(db));
  for (v1::ListRevision& revision : in_force) {
    ASSIGN_OR_RETURN(view.in_force_.emplace_back(), view.MakeEntry(std::move(revision)));
  }
  ASSIGN_OR_RETURN(std::vector<v1::Rollout> rollouts, UnfinishedRollouts(db, ""));
  for (v1::Rollout& rollout : rollouts) {
    if (rollout.state() != v1::ROLLOUT_STATE_RUNNING) continue;
    ASSIGN_OR_RETURN(rollout::Schedule schedule, rollout::ParseSchedule(rollout.plan()));
    ASSIGN_OR_RETURN(v1::ListRevision revision,
                     GetRevision(db, rollout.list(), rollout.after().revision()));
    ASSIGN_OR_RETURN(view.staged_.emplace_back(), view.MakeEntry(std::move(revision)));
    view.running_.push_back({std::move(rollout), std::move(schedule)});
  }
  return view;
}

absl::Status FleetView::LoadHistory(sql::Connection& db, absl::Time now) {
  std::vector<const v1::ToolList*> staged;
  for (const auto& [running, schedule] : running_) {
    if (rollout::CohortOf(running, schedule).EnforcesAnywhere()) staged.push_back(&running.after());
  }
  ASSIGN_OR_RETURN(timeline_, ListTimeline::Load(db, staged, now));
  return absl::OkStatus();
}

absl::StatusOr<FleetView::Entry> FleetView::MakeEntry(v1::ListRevision revision) {
  const auto [index, added] =
      selector_indexes_.try_emplace(revision.list().hosts(), selectors_.size());
  if (added) {
    ASSIGN_OR_RETURN(selectors_.emplace_back(), Selector::Parse(rules::HostTerms(index->first)));
    if (!rules::CallerTerms(index->first).empty()) about_callers_.push_back(index->second);
  }
  return Entry{.revision = std::move(revision), .selector = index->second};
}

FleetView::Situation FleetView::SituationOf(const Host& host) const {
  Situation situation;
  for (const Selector& selector : selectors_) {
    situation.matches.push_back(selector.Matches(host.labels));
  }
  // An agent of 0.1.0 would apply a list for some callers to all of them.
  for (const size_t selector : about_callers_) {
    if (v1::Hello hello; !hello.ParseFromString(host.hello) || !hello.reads_history()) {
      situation.matches[selector] = false;
    }
  }
  for (const auto& [running, schedule] : running_) {
    const rollout::Cohort cohort = rollout::CohortOf(running, schedule);
    situation.exposures.push_back(cohort.Enforces(host.id, host.labels) ? Exposure::kApplied
                                  : cohort.Observes()                   ? Exposure::kObserved
                                                                        : Exposure::kNone);
  }
  return situation;
}

bool FleetView::IsDisplaced(const Entry& in_force, const Situation& situation) const {
  for (size_t i = 0; i < staged_.size(); ++i) {
    if (staged_[i].revision.list().name() == in_force.revision.list().name()) {
      return situation.exposures[i] == Exposure::kApplied;
    }
  }
  return false;
}

std::shared_ptr<const v1::Config> FleetView::ConfigFor(const Host& host) {
  const auto [cached, added] = configs_.try_emplace(SituationOf(host));
  if (added) {
    auto config = std::make_shared<v1::Config>();
    config->mutable_policy()->set_halt(halt_);
    config->mutable_policy()->set_move_generation(move_generation_);
    config->set_pricing_version(pricing_version_);
    AddCurrent(cached->first, *config);
    config->set_version(VersionOf(config->SerializeAsString()));
    cached->second = std::move(config);
  }
  return cached->second;
}

void FleetView::AddCurrent(const Situation& situation, v1::Config& config) const {
  std::multimap<std::string_view, std::pair<const v1::ListRevision*, bool>> chosen;
  const auto choose = [&](const Entry& entry, bool observed) {
    if (!situation.matches[entry.selector] || entry.revision.deleted()) return;
    chosen.emplace(entry.revision.list().name(), std::pair(&entry.revision, observed));
  };
  for (const Entry& entry : in_force_) {
    if (!IsDisplaced(entry, situation)) choose(entry, false);
  }
  for (size_t i = 0; i < staged_.size(); ++i) {
    const Exposure exposure = situation.exposures[i];
    if (exposure != Exposure::kNone) choose(staged_[i], exposure == Exposure::kObserved);
  }
  for (const auto& [name, choice] : chosen) {
    const auto [revision, observed] = choice;
    v1::ToolList& list = *config.mutable_policy()->mutable_current()->add_lists();
    list = revision->list();
    if (observed) list.set_mode(v1::MODE_OBSERVE);
    v1::ListOrigin& origin = *config.add_origins();
    origin.set_name(list.name());
    origin.set_revision(list.revision());
    origin.set_author(revision->author());
    *origin.mutable_create_time() = revision->create_time();
  }
}

const FleetView::Delivery& FleetView::DeliveryFor(const Host& host) {
  const std::shared_ptr<const v1::Config> current = ConfigFor(host);
  v1::Hello hello;
  const bool reads_history = hello.ParseFromString(host.hello) && hello.reads_history();
  const auto [cached, added] =
      deliveries_.try_emplace({current.get(), timeline_.Match(host.labels), reads_history});
  if (!added) return cached->second;
  auto config = std::make_shared<v1::Config>(*current);
  v1::Policy& policy = *config->mutable_policy();
  timeline_.AddHistory(std::get<1>(cached->first), policy);
  if (!reads_history) SpellOutHistory(policy);
  return cached->second = {config, VersionOf(config->SerializeAsString())};
}

std::vector<v1::ListVerdict> FleetView::Explain(const Host& host) const {
  const Situation situation = SituationOf(host);
  std::vector<v1::ListVerdict> verdicts;
  const auto judge = [&](const Entry& entry) -> v1::ListVerdict& {
    const v1::ToolList& list = entry.revision.list();
    v1::ListVerdict& verdict = verdicts.emplace_back();
    verdict.set_name(list.name());
    verdict.set_revision(list.revision());
    verdict.set_applies(situation.matches[entry.selector]);
    verdict.set_observed(rules::IsObserved(list) || halt_ != v1::HALT_UNSPECIFIED);
    if (!verdict.applies()) {
      const std::string_view term = selectors_[entry.selector].FailingTerm(host.labels);
      verdict.set_reason(term.empty() ? "its agent is too old to tell callers apart"
                                      : fmt::format("`{}` does not hold", term));
      return verdict;
    }
    std::string reason =
        list.hosts().empty() ? "it is for every host" : fmt::format("`{}` holds", list.hosts());
    if (!list.clients().empty()) {
      reason += "; only for " + Join(std::vector(list.clients().begin(), list.clients().end()));
    }
    verdict.set_reason(halt_ == v1::HALT_UNSPECIFIED ? reason : reason + "; the fleet is halted");
    return verdict;
  };
  for (const Entry& entry : in_force_) {
    v1::ListVerdict& verdict = judge(entry);
    if (!IsDisplaced(entry, situation)) continue;
    verdict.set_applies(false);
    verdict.set_reason("a rollout has replaced it on this host");
  }
  for (size_t i = 0; i < staged_.size(); ++i) {
    v1::ListVerdict& verdict = judge(staged_[i]);
    if (situation.exposures[i] == Exposure::kObserved) verdict.set_observed(true);
    if (situation.exposures[i] != Exposure::kNone || !verdict.applies()) continue;
    verdict.set_applies(false);
    verdict.set_reason("its rollout has not reached this host");
  }
  std::ranges::stable_sort(verdicts, {}, &v1::ListVerdict::name);
  return verdicts;
}

}  // namespace secateur::server
