#include "server/ledger/report_check.h"

#include <algorithm>
#include <initializer_list>

#include "common/base/status.h"
#include "common/ledger/counts.h"
#include "common/ledger/groups.h"
#include "common/pricing/tiers.h"

namespace secateur::server {
namespace {

constexpr int kMaxRows = 50'000;
constexpr size_t kMaxNameBytes = 1024;
// In micros, a hundred million dollars.
constexpr int64_t kMaxFigure = 100'000'000'000'000;

bool Plausible(std::initializer_list<int64_t> figures) {
  return std::ranges::all_of(figures, [](int64_t n) { return n >= 0 && n <= kMaxFigure; });
}

bool Short(std::initializer_list<std::string_view> names) {
  return std::ranges::all_of(names, [](auto name) { return name.size() <= kMaxNameBytes; });
}

bool IsSound(const v1::LedgerKey& key) {
  const v1::PriceBasis& basis = key.basis();
  const auto rate_is_sound = [&](const pricing::Tier& tier) {
    return Plausible({tier.In(basis.rates()).value_or(0)});
  };
  std::string_view earlier;
  for (const v1::CallerValue& caller : key.callers()) {
    // A name that came twice would be counted twice.
    if (!ledger::IsCallerName(caller.name()) || caller.name() <= earlier ||
        !Short({caller.value()})) {
      return false;
    }
    earlier = caller.name();
  }
  return Short({key.endpoint(), key.model(), key.client(), key.list(), key.lever(), key.cause(),
                basis.requested_model(), basis.service_tier(), basis.speed(), basis.region()}) &&
         key.callers_size() <= ledger::kMaxCallerNames && key.correction() == 0 &&
         Plausible({basis.prompt_above(), basis.prompt_up_to()}) &&
         std::ranges::all_of(pricing::kTiers, rate_is_sound);
}

bool IsSound(const v1::LedgerRow& row) {
  return IsSound(row.key()) && row.counts().correction_micros() == 0 &&
         std::ranges::all_of(ledger::Columns(), [&](const ledger::Column& column) {
           return Plausible({(row.counts().*column.get)()});
         });
}

bool IsSound(const v1::ToolRow& row) {
  return Short({row.client(), row.tool()}) && Plausible({row.bytes(),
                                                         row.tokens(),
                                                         row.conversations(),
                                                         row.removed_conversations(),
                                                         row.calls(),
                                                         row.removed_calls(),
                                                         row.cost_micros(),
                                                         row.equivalent_cost_micros(),
                                                         row.deferred_conversations(),
                                                         row.loader_conversations(),
                                                         row.calling_conversations(),
                                                         row.loads(),
                                                         row.unloaded_calls(),
                                                         row.load_micros(),
                                                         row.projected_load_micros(),
                                                         row.avoided_micros(),
                                                         row.catalogue_tokens(),
                                                         row.schema_tokens(),
                                                         row.shared_tool_micros(),
                                                         row.shared_prompt_micros(),
                                                         row.shared_globally()});
}

bool IsSound(const v1::RevisionRow& row) {
  const auto sound = [](const v1::ToolCalls& calls) {
    return Short({calls.tool()}) && Plausible({calls.calls()});
  };
  // It becomes a key, and PostgreSQL has no text with a NUL in it.
  return Short({row.list()}) && row.list().find('\0') == std::string::npos &&
         Plausible({row.conversations(), row.rejected_conversations(), row.fallback_conversations(),
                    row.harmed_conversations(), row.deferred_conversations(), row.loads(),
                    row.defer_avoided_micros(), row.load_micros(), row.cache_avoided_micros(),
                    row.cache_added_micros()}) &&
         std::ranges::all_of(row.removed_tool_calls(), sound) &&
         std::ranges::all_of(row.calling_conversations(), sound);
}

}  // namespace

absl::Status CheckReport(const v1::Report& report) {
  if (report.rows_size() + report.tools_size() + report.revisions_size() > kMaxRows) {
    return Invalid("it has more than {} rows", kMaxRows);
  }
  const auto sound = [](const auto& row) { return IsSound(row); };
  if (std::ranges::all_of(report.rows(), sound) && std::ranges::all_of(report.tools(), sound) &&
      std::ranges::all_of(report.revisions(), sound)) {
    return absl::OkStatus();
  }
  return Invalid("a row has a negative or absurd figure, or a name of over {} bytes",
                 kMaxNameBytes);
}

}  // namespace secateur::server
