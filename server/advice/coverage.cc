#include "server/advice/coverage.h"

#include <algorithm>

#include "server/advice/shared_cache.h"

namespace secateur::tools {
namespace {

using rules::Action;

Lists Borrowed(const std::vector<v1::ToolList>& lists) {
  Lists borrowed;
  for (const v1::ToolList& list : lists) borrowed.push_back(&list);
  return borrowed;
}

// Where a report has several readings, a `keep` of any counts, and else the one that is cut least.
rules::Verdict VerdictOf(const rules::Judge& judge, const std::vector<rules::ToolId>& readings) {
  rules::Verdict least = judge.Of(readings.front());
  for (size_t i = 1; i < readings.size(); ++i) {
    const rules::Verdict other = judge.Of(readings[i]);
    const bool kept = other.action == Action::kKeep && other.reason == rules::Reason::kListed;
    if (kept || other.action < least.action) least = other;
  }
  return least;
}

}  // namespace

Coverage& Coverage::operator+=(const Coverage& other) {
  if (clients.empty()) return *this = other;
  for (const auto size : {&Coverage::bytes, &Coverage::tokens, &Coverage::catalogue_tokens,
                          &Coverage::schema_tokens}) {
    this->*size = std::max(this->*size, other.*size);
  }
  for (const auto use : {&Coverage::all, &Coverage::open, &Coverage::deferred}) {
    this->*use += other.*use;
  }
  for (const auto names : {&Coverage::clients, &Coverage::kept_by, &Coverage::deferred_by,
                           &Coverage::removed_by, &Coverage::cut_by, &Coverage::scheduled_by}) {
    (this->*names).insert((other.*names).begin(), (other.*names).end());
  }
  is_open = is_open || other.is_open;
  is_uncompacted = is_uncompacted || other.is_uncompacted;
  uncompacted_micros += other.uncompacted_micros;
  for (const auto& [group, use] : other.by_group) by_group[group] += use;
  return *this;
}

Coverer::Coverer(const Question& question, const Evidence& evidence)
    : in_force_(Borrowed(question.in_force)), planned_(Borrowed(question.planned)) {
  for (const Labels& labels : evidence.groups) {
    groups_.emplace_back(in_force_.GroupOf(&labels), planned_.GroupOf(&labels));
  }
}

Coverage Coverer::Cover(const std::string& name, const std::string& client, Offer offer) {
  const std::vector<rules::ToolId> readings = ReadingsOf({client, name, offer.space});
  Coverage coverage{.clients = {client},
                    .id = readings.back(),
                    .bytes = offer.bytes,
                    .tokens = offer.tokens,
                    .catalogue_tokens = offer.catalogue_tokens,
                    .schema_tokens = offer.schema_tokens,
                    .by_group = std::move(offer.by_group)};
  const auto judge = [&](std::pair<size_t, size_t> groups) {
    const rules::Verdict now = VerdictOf(in_force_.For(groups.first, client, {}), readings);
    const rules::Verdict planned = VerdictOf(planned_.For(groups.second, client, {}), readings);
    if (now.action >= Action::kDefer) coverage.cut_by.insert(now.list->name());
    if (planned.action >= Action::kDefer) {
      const std::string& list = planned.list->name();
      (planned.action == Action::kRemove ? coverage.removed_by : coverage.deferred_by).insert(list);
      if (planned.action > now.action) coverage.scheduled_by.insert(list);
    }
    return planned;
  };

  std::map<std::pair<size_t, size_t>, rules::Verdict> verdicts;
  for (auto& [group, use] : coverage.by_group) {
    const auto [known, added] = verdicts.try_emplace(groups_[group]);
    if (added) known->second = judge(known->first);
    const rules::Verdict& verdict = known->second;
    use.edit = EditOf(verdict, offer.schema_tokens, use);
    coverage.all += use;
    const bool kept = verdict.action == Action::kKeep && verdict.reason == rules::Reason::kListed;
    if (kept) coverage.kept_by.insert(verdict.list->name());
    if (kept || verdict.action == Action::kRemove) {
      use.cost_micros = use.equivalent_micros = 0;
    } else if (verdict.action == Action::kDefer) {
      coverage.deferred += use;
    } else {
      coverage.open += use;
      coverage.is_open = true;
      if (verdict.rewrites.schemas) continue;
      coverage.is_uncompacted = true;
      coverage.uncompacted_micros += use.cost_micros;
    }
  }
  return coverage;
}

}  // namespace secateur::tools
