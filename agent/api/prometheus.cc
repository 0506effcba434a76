#include "agent/api/prometheus.h"

#include "common/http/exposition.h"

namespace secateur::agent {
namespace {

metrics::Exposition::Series ByPromptTier(const pricing::Tokens& tokens) {
  return {{"input", tokens.input},
          {"cache_read", tokens.cache_read},
          {"cache_write", tokens.short_write},
          {"long_cache_write", tokens.long_write}};
}

}  // namespace

std::string PrometheusText(const Totals& totals) {
  const v1::Counts& counts = totals.counts;
  metrics::Exposition out("secateur_agent_");
  out.Count("requests", "Inference requests.", counts.requests());
  out.Count("failed_requests", "Requests that ended in an error.", counts.errors());
  out.Count("abandoned_requests", "Requests that the client left.", totals.abandoned);
  out.Count("pruned_requests", "Requests that a list changed.", totals.applied.requests);
  out.Count("projected_requests", "Requests that an observed list would have changed.",
            totals.projected.requests);
  out.Count("priced_requests", "Requests whose cost is in the spend.", counts.priced_requests());
  out.Count("unpriced_requests", "Requests for which a rate was missing.",
            counts.unpriced_requests());
  out.Count("unmetered_requests", "Requests whose answer held no usage.",
            counts.unmetered_requests());
  out.Count("subscription_requests", "Requests on a flat-fee login.",
            counts.subscription_requests());
  out.Count("removed_tools", "Tool definitions removed.", totals.applied.tools);
  out.Count("removed_bytes", "Bytes removed from requests.", totals.applied.bytes);
  out.Counter("billed_tokens", "Tokens that providers reported.", "tier",
              {{"input", counts.input_tokens()},
               {"cache_read", counts.cache_read_tokens()},
               {"cache_write", counts.cache_write_tokens()},
               {"output", counts.output_tokens()}});
  out.Counter("saved_tokens", "Estimated tokens removed. Tiers differ in price: do not sum them.",
              "tier", ByPromptTier(totals.applied.tokens));

  out.Dollars("spend", "Spend, from the providers' own usage.", counts.cost_micros());
  out.Dollars(
      "avoided",
      "Estimated gross saving: the cost of what was cut, and of the cache misses prevented.",
      counts.avoided_micros());
  out.Dollars("rewarm", "What it cost to rebuild caches because tools were cut.",
              counts.rewarm_micros());
  out.Dollars("overhead", "What deferring tools and adding cache markers cost.",
              counts.overhead_micros());
  out.Dollars("keep_warm", "What the requests that keep caches warm cost. It is part of the spend.",
              counts.keep_warm_micros());
  out.Dollars("projected_overhead", "What lists in observe mode would have cost.",
              counts.projected_overhead_micros());
  out.Dollars("projected", "What lists in observe mode would have saved, gross.",
              counts.projected_micros());
  out.Counter("subscription_equivalent_dollars", "Flat-fee traffic at list price. Nobody paid it.",
              "figure",
              {{"spend", counts.equivalent_cost_micros()},
               {"avoided", counts.equivalent_avoided_micros()},
               {"rewarm", counts.equivalent_rewarm_micros()},
               {"projected", counts.equivalent_projected_micros()}},
              1e6);

  out.Count("deferred_conversations", "Conversations that opened with deferred tools.",
            counts.deferred_conversations());
  out.Counter("undeferred_conversations", "Conversations whose tools could not be deferred.",
              "reason", totals.not_deferred);
  out.Count("loads", "Turns that loaded deferred tools.", counts.loads());
  out.Count("unloaded_calls", "Calls to a deferred tool that had not been loaded.",
            counts.unloaded_calls());
  out.Counter("missed_tokens", "Prompt tokens that missed the cache, not counting new content.",
              "cause", totals.missed_tokens);
  out.Counter("waste_dollars", "What avoidable cache misses cost, beyond the price of a cache hit.",
              "cause", totals.waste_micros, 1e6);
  out.Count("marked_requests", "Requests that were given cache breakpoints.",
            totals.marked_requests);
  out.Count("pings", "Requests sent to keep a cache warm.", counts.pings());
  out.Counter("ping_stops", "Pauses whose pings ended before the conversation came back.", "reason",
              totals.ping_stops);

  out.Counter("fail_open", "Requests forwarded untouched although a list applied.", "reason",
              totals.fail_open);
  out.Counter("resends", "Times that a request was sent again.", "reason", totals.resends);
  out.Count("fallbacks",
            "Pruned requests that the provider rejected, when it accepted the original.",
            totals.fallbacks);
  out.Count("binding_rejections",
            "Requests that failed because the provider rejected their earlier reasoning.",
            totals.binding_rejections);
  out.Count("unbooked_requests", "Requests that were answered, but are missing from the figures.",
            totals.unbooked);
  out.Count("failed_commits", "Times that figures could not be stored.", totals.failed_commits);
  return out.Text();
}

}  // namespace secateur::agent
