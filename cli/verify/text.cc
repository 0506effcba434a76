#include "cli/verify/text.h"

#include <vector>

#include <fmt/format.h>

#include "agent/pipeline/upstream_trust.h"
#include "cli/output/figures.h"
#include "cli/output/table.h"
#include "cli/verify/route.h"
#include "common/base/text.h"
#include "common/pricing/names.h"
#include "common/pricing/table.h"

namespace secateur::verify {
namespace {

// By the number of the Assumption.
constexpr const char* kAssumptions[] = {
    "",
    "a pruned request is accepted",
    "the saving is what token counts say",
    "unused $defs are billed",
    "thinking is bound as expected",
    "a deferred tool is not billed",
    "a load is accepted",
    "the model loads what it needs",
    "a breakpoint is read back",
    "a ping is read back",
    "usage is as the agent meters it",
    "the agent books no more than that",
};
constexpr const char* kResults[] = {"", "held", "FAILED", "not tested"};

// Asks the agent's own rule, with a list that has everything.
std::vector<std::string> Stopped(const agent::UpstreamTrust& trust) {
  v1::ToolList list;
  list.add_remove("*");
  list.add_defer("*");
  list.mutable_compact()->add_schemas("*");
  list.add_cache("breakpoints");
  list.add_cache("keep-warm");
  trust.Restrict(list);
  std::vector<std::string> stopped;
  if (list.remove().empty()) stopped.emplace_back("remove");
  if (list.defer().empty()) stopped.emplace_back("defer");
  if (list.compact().schemas().empty())
    stopped.emplace_back(list.has_compact() ? "compact.schemas" : "compact");
  if (list.cache().empty()) stopped.emplace_back("breakpoints");
  if (list.cache_size() < 2) stopped.emplace_back("keep-warm");
  return stopped;
}

}  // namespace

v1::Verification ForPublic(v1::Verification run) {
  const std::string host = http::ParseUrl(run.url()).value_or(http::Url()).address.host;
  run.set_url(IsPublicHost(host) ? "https://" + host : "another endpoint");
  run.clear_upstream();
  const std::string plain = pricing::Spellings(run.model()).back().name;
  run.set_model(pricing::Table().Find("", plain) ? plain : "a model that is not listed");
  return run;
}

std::string Describe(const v1::Verification& run) {
  cli::Table table({{"ASSUMPTION"}, {"RESULT"}, {"EVIDENCE"}});
  for (const v1::Trial& trial : run.trials()) {
    table.AddRow({kAssumptions[trial.assumption()], kResults[trial.result()], trial.evidence()});
  }
  std::string text = fmt::format("{} at {}, {} API, {}\n\n{}\n", run.model(), run.url(),
                                 run.dialect(), run.time(), table.Text());
  agent::UpstreamTrust trust;
  trust.Add(run);
  if (const std::vector<std::string> stopped = Stopped(trust); !stopped.empty()) {
    text += fmt::format("New conversations on this upstream go without: {}.\n", Join(stopped));
  } else if (trust.Defers().value_or(false)) {
    text += "Tools may be deferred on this upstream.\n";
  }
  if (trust.Failed(v1::ASSUMPTION_SAVING_AS_ESTIMATED)) {
    text += "What edits of tools save on this upstream is now only projected.\n";
  }
  if (run.cost_micros() > 0)
    text += fmt::format("That cost {}.\n", cli::Dollars(run.cost_micros()));
  return text;
}

}  // namespace secateur::verify
