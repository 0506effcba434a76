#include "demo/fleet/traffic.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "common/ledger/causes.h"
#include "common/ledger/plan.h"
#include "common/rules/judge.h"
#include "common/rules/lists.h"

namespace secateur::sample {
namespace {

constexpr int64_t kRequestsPerConversation = 22;
// Tokens of a typical request, besides its tools.
constexpr pricing::Tokens kTurn{
    .input = 250, .cache_read = 38'000, .short_write = 1'900, .output = 520};
constexpr int64_t kRequestsPerError = 60;
// A laptop's cache runs out in a pause once in this many requests.
constexpr int64_t kRequestsPerExpiry = 45;
constexpr int64_t kPicosPerMicro = 1'000'000;

// A tool, and the first list that removes it or would if it were enforced.
struct Fate {
  const Tool* tool = nullptr;
  const v1::ToolList* list = nullptr;

  bool IsRemoved() const { return list != nullptr && !rules::IsObserved(*list); }
};

std::vector<Fate> FatesOf(const Persona& persona, const v1::ListSet& lists) {
  std::vector<Fate> fates;
  const rules::Judge enforced(lists.lists(), {});
  const rules::Judge projected(lists.lists(), {.modes = rules::Modes::kAllEnforced});
  for (const Tool& tool : ToolsOf(persona)) {
    const rules::ToolId id(tool.name);
    rules::Verdict verdict = enforced.Of(id);
    if (verdict.action != rules::Action::kRemove) verdict = projected.Of(id);
    fates.push_back({&tool, verdict.action == rules::Action::kRemove ? verdict.list : nullptr});
  }
  return fates;
}

// The share of a busy hour's requests.
double Activity(const Persona& persona, absl::Time time) {
  if (persona.IsRunner()) return 1;
  const absl::CivilHour hour = absl::ToCivilHour(time, absl::UTCTimeZone());
  if (hour.hour() < 8 || hour.hour() > 17) return 0;
  return absl::GetWeekday(hour) >= absl::Weekday::saturday ? 0.15 : 1;
}

class Reporter {
 public:
  Reporter(const Persona& persona, const v1::ListSet& lists, pricing::Catalog& prices)
      : persona_(persona), lists_(lists), fates_(FatesOf(persona, lists)), prices_(prices) {}

  void AddRequests(int64_t minute, const std::string& model, int64_t requests) {
    if (requests == 0) return;
    // A conversation writes its tools to the cache once, and reads them from then on.
    const int64_t writes = (requests + kRequestsPerConversation / 2) / kRequestsPerConversation;
    const auto carrying = [&](int64_t tokens) {
      return pricing::Tokens{.cache_read = tokens * (requests - writes),
                             .short_write = tokens * writes};
    };
    pricing::Tokens billed = carrying(TokensOf([](const Fate& fate) { return !fate.IsRemoved(); }));
    billed.input += kTurn.input * requests;
    billed.cache_read += kTurn.cache_read * requests;
    billed.short_write += kTurn.short_write * requests;
    billed.output += kTurn.output * requests;
    if (const int64_t expiries = requests / kRequestsPerExpiry;
        expiries > 0 && !persona_.IsRunner()) {
      AddExpiries(minute, model, expiries, billed);
    }
    AddSpend(AddRow(minute, model, lists_.lists().empty() ? nullptr : &lists_.lists(0)), model,
             requests, billed);

    for (const v1::ToolList& list : lists_.lists()) {
      const int64_t tokens = TokensOf([&](const Fate& fate) { return fate.list == &list; });
      if (tokens > 0) {
        AddSaving(AddRow(minute, model, &list), list, Micros(model, carrying(tokens)).value_or(0));
        LastKey().set_lever(std::string(ledger::NameOf(ledger::Lever::kRemove)));
      }
    }
    conversations_ += writes;
    micros_per_kilotoken_ += Micros(model, carrying(1000)).value_or(0);
  }

  v1::Report Finish(int64_t minute) && {
    if (conversations_ == 0) return std::move(report_);
    for (const Fate& fate : fates_) AddToolRow(minute, fate);
    for (const v1::ToolList& list : lists_.lists()) AddRevisionRow(minute, list);
    AddRevisionRow(minute, {});
    return std::move(report_);
  }

 private:
  int64_t TokensOf(absl::FunctionRef<bool(const Fate&)> wanted) const {
    int64_t tokens = 0;
    for (const Fate& fate : fates_) tokens += wanted(fate) ? fate.tool->tokens : 0;
    return tokens;
  }

  // Priced as a small request, so that the sum does not pass for one very long prompt.
  std::optional<int64_t> Micros(const std::string& model, const pricing::Tokens& tokens) {
    const pricing::Tariff& tariff = prices_.Resolve({persona_.endpoint, model, ""});
    int64_t picos = 0;
    for (const pricing::Tier& tier : pricing::kTiers) {
      if (tokens.*tier.tokens == 0) continue;
      pricing::Tokens one;
      one.*tier.tokens = 1;
      const auto charge = pricing::PriceTokens(tariff, one, {});
      if (!charge) return std::nullopt;
      picos += static_cast<int64_t>(charge->picos) * (tokens.*tier.tokens);
    }
    return picos / kPicosPerMicro;
  }

  v1::Counts& AddRow(int64_t minute, const std::string& model, const v1::ToolList* list) {
    v1::LedgerRow& row = *report_.add_rows();
    row.set_minute(minute);
    v1::LedgerKey& key = *row.mutable_key();
    key.set_endpoint(persona_.endpoint);
    key.set_model(model);
    key.set_client(persona_.client);
    key.set_subscription(persona_.subscription);
    if (list != nullptr) {
      key.set_list(list->name());
      key.set_revision(list->revision());
    }
    return *row.mutable_counts();
  }

  v1::LedgerKey& LastKey() { return *report_.mutable_rows()->rbegin()->mutable_key(); }

  // Each of them writes its prompt again, where it would have read it.
  void AddExpiries(int64_t minute, const std::string& model, int64_t count,
                   pricing::Tokens& billed) {
    const int64_t tokens = count * kTurn.cache_read;
    billed.cache_read -= tokens;
    billed.short_write += tokens;
    const auto written = Micros(model, {.short_write = tokens});
    const auto read = Micros(model, {.cache_read = tokens});
    if (!written || !read || persona_.subscription) return;
    v1::Counts& counts = AddRow(minute, model, nullptr);
    LastKey().set_cause(std::string(ledger::NameOf(ledger::Cause::kExpired)));
    counts.set_missed_requests(count);
    counts.set_missed_tokens(tokens);
    counts.set_waste_micros(*written - *read);
  }

  void AddSpend(v1::Counts& counts, const std::string& model, int64_t requests,
                const pricing::Tokens& billed) {
    counts.set_errors(requests / kRequestsPerError);
    counts.set_requests(requests + counts.errors());
    if (std::ranges::any_of(fates_, &Fate::IsRemoved)) counts.set_pruned_requests(requests);
    counts.set_input_tokens(billed.input);
    counts.set_cache_read_tokens(billed.cache_read);
    counts.set_cache_write_tokens(billed.short_write);
    counts.set_output_tokens(billed.output);
    const std::optional<int64_t> cost = Micros(model, billed);
    if (!cost) {
      counts.set_unpriced_requests(requests);
    } else if (persona_.subscription) {
      counts.set_subscription_requests(requests);
      counts.set_equivalent_cost_micros(*cost);
    } else {
      counts.set_priced_requests(requests);
      if (persona_.endpoint == kGateway) counts.set_configured_rate_requests(requests);
      counts.set_cost_micros(*cost);
    }
  }

  void AddSaving(v1::Counts& counts, const v1::ToolList& list, int64_t micros) const {
    const int64_t rewarm = micros / 30;
    if (rules::IsObserved(list) && persona_.subscription) {
      counts.set_equivalent_projected_micros(micros);
    } else if (rules::IsObserved(list)) {
      counts.set_projected_micros(micros);
    } else if (persona_.subscription) {
      counts.set_equivalent_avoided_micros(micros);
      counts.set_equivalent_rewarm_micros(rewarm);
    } else {
      counts.set_avoided_micros(micros);
      counts.set_rewarm_micros(rewarm);
    }
  }

  int64_t CallsTo(const Fate& fate) const {
    const bool uses = fate.tool->team.empty() || fate.tool->team == persona_.labels.at("team");
    if (!uses || fate.IsRemoved()) return 0;
    return std::llround(fate.tool->calls * static_cast<double>(conversations_));
  }

  void AddToolRow(int64_t minute, const Fate& fate) {
    v1::ToolRow& row = *report_.add_tools();
    row.set_day(ledger::RowStart(minute, ledger::Grain::kDay));
    row.set_client(persona_.client);
    row.set_tool(std::string(fate.tool->name));
    row.set_tokens(fate.tool->tokens);
    row.set_bytes(fate.tool->tokens * 17 / 4);
    row.set_conversations(conversations_);
    row.set_calls(CallsTo(fate));
    const int64_t cost = fate.tool->tokens * micros_per_kilotoken_ / 1000;
    if (fate.IsRemoved()) {
      row.set_removed_conversations(conversations_);
    } else if (persona_.subscription) {
      row.set_equivalent_cost_micros(cost);
    } else {
      row.set_cost_micros(cost);
    }
  }

  void AddRevisionRow(int64_t minute, const v1::ToolList& list) {
    v1::RevisionRow& row = *report_.add_revisions();
    row.set_minute(minute);
    row.set_list(list.name());
    row.set_revision(list.revision());
    row.set_observed(rules::IsObserved(list));
    row.set_conversations(conversations_);
    for (const Fate& fate : fates_) {
      if (fate.list != &list || CallsTo(fate) == 0) continue;
      v1::ToolCalls& calls = *row.add_removed_tool_calls();
      calls.set_tool(std::string(fate.tool->name));
      calls.set_calls(CallsTo(fate));
    }
  }

  const Persona& persona_;
  const v1::ListSet& lists_;
  const std::vector<Fate> fates_;
  pricing::Catalog& prices_;
  v1::Report report_;
  int64_t conversations_ = 0;
  // What it cost to carry a thousand tokens of tools through all the requests so far.
  int64_t micros_per_kilotoken_ = 0;
};

}  // namespace

v1::Report MakeUpReport(const Persona& persona, const v1::ListSet& lists, absl::Time from,
                        absl::Time to, pricing::Catalog& prices, std::mt19937_64& random) {
  Reporter reporter(persona, lists, prices);
  std::uniform_real_distribution<double> luck(0.3, 1.7);
  const double day = luck(random);
  for (absl::Time time = from; time < to; time += absl::Hours(1)) {
    const double requests = persona.requests * Activity(persona, time) * day * luck(random);
    const int64_t minute = absl::ToUnixSeconds(time);
    reporter.AddRequests(minute, persona.models[0], std::llround(requests * 0.85));
    reporter.AddRequests(minute, persona.models[1], std::llround(requests * 0.15));
  }
  return std::move(reporter).Finish(absl::ToUnixSeconds(from));
}

}  // namespace secateur::sample
