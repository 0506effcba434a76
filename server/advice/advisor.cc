#include "server/advice/advisor.h"

#include <algorithm>

#include "common/rules/catalog.h"
#include "server/advice/proposals.h"
#include "server/advice/tool_table.h"

namespace secateur::tools {
namespace {

// Who and what the evidence has.
struct Survey {
  explicit Survey(const Evidence& evidence) {
    for (const auto& [client, spend] : evidence.spend) clients.insert(client);
    for (const auto& [name, offers] : evidence.tools) {
      for (const auto& [client, offer] : offers) {
        clients.insert(client);
        for (const auto& [group, use] : offer.by_group) {
          if (use.calls > 0) called.insert(name);
        }
      }
    }
  }

  std::set<std::string> clients;
  std::set<std::string> called;
};

std::vector<Audience> FormAudiences(const Question& question,
                                    const std::set<std::string>& clients) {
  std::vector<Audience> audiences;
  if (question.list.empty() && std::ranges::count_if(clients, IsNameable) > 1) {
    for (const std::string& client : clients) {
      audiences.push_back(
          {DraftOfOwnList(question, "unused-" + client, question.hosts, client), {client}});
    }
    return audiences;
  }
  Audience& all = audiences.emplace_back();
  all.draft = question.list.empty() ? DraftOfOwnList(question, "unused", question.hosts)
                                    : DraftOf(question, question.list, question.hosts);
  for (const std::string& client : clients) {
    if (rules::Applies(all.draft.list, {.client = client})) all.clients.insert(client);
  }
  return audiences;
}

// Takes the audience's offers out of `evidence`.
void WeighTools(Audience& audience, Evidence& evidence, Coverer& coverer,
                const Circumstances& known) {
  for (auto& [name, offers] : evidence.tools) {
    for (auto& [client, offer] : offers) {
      if (!audience.clients.contains(client)) continue;
      Coverage coverage = coverer.Cover(name, client, std::move(offer));
      Coverage& sum = audience.tools[name].coverage;
      if (sum.clients.empty()) {
        sum = std::move(coverage);
      } else {
        sum += coverage;
      }
    }
  }
  for (auto& [name, tool] : audience.tools) tool.weighing = Weigh(name, tool.coverage, known);
}

}  // namespace

v1::ListToolsResponse Advise(Evidence evidence, const Question& question) {
  const Survey survey(evidence);
  const Basis basis{evidence.Days(absl::ToUnixSeconds(question.now)), evidence.hosts};
  const std::map<std::string, std::string> implied = catalog::Implied(survey.called);
  Refusals refusals(question.rolled_back, survey.called);
  Coverer coverer(question, evidence);

  v1::ListToolsResponse answer;
  answer.set_days(evidence.first_day == INT64_MAX ? 0 : static_cast<int>(basis.days));
  answer.set_hosts(basis.hosts);
  std::vector<Audience> audiences = FormAudiences(question, survey.clients);
  for (Audience& audience : audiences) {
    WeighTools(audience, evidence, coverer,
               {question, survey.called, implied, refusals, basis.days});
    AllowForSharedCache(audience, basis);
    for (const std::string& client : audience.clients) {
      const v1::Counts& spend = evidence.spend[client].all;
      answer.set_bill_micros(answer.bill_micros() + basis.Monthly(spend.cost_micros()));
      answer.set_equivalent_bill_micros(answer.equivalent_bill_micros() +
                                        basis.Monthly(spend.equivalent_cost_micros()));
    }
  }
  AddToolTable(audiences, evidence, question, basis, answer);
  AddProposals(audiences, evidence, question, refusals, basis, answer);
  return answer;
}

}  // namespace secateur::tools
