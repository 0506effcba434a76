#include "agent/accounting/shared_read.h"

#include <algorithm>

namespace secateur::agent {

void ValueSharedRead(const RequestRecord& record, const ToolSizes& sizes, const SentPrompt& prompt,
                     int64_t tokens, const PassPricer& pricer, Valuation& value) {
  if (tokens <= 0) return;
  pricing::Tokens missed = prompt.billed;
  missed.cache_read -= tokens;
  if (!record.asks_caching && missed.short_write + missed.long_write == 0) {
    missed.input += tokens;
  } else {
    (record.asks_long_lifetime ? missed.long_write : missed.short_write) += tokens;
  }
  const pricing::Picos write = pricer.Excess(missed, prompt.billed);
  value.shared_tools = write * std::min(prompt.tool_tokens, tokens) / tokens;
  value.shared_prompt = write - value.shared_tools;

  const CutSize& cut = sizes.projected;
  if (cut.tokens <= 0 || cut.shares.empty()) return;
  const int64_t sent = std::max(sizes.sent_tokens, cut.tokens);
  const CutSize::Share& share = cut.shares.front();
  value.savings.push_back({.lever = share.lever,
                           .list = share.list,
                           .revision = share.revision,
                           .projected = true,
                           .added = write - value.shared_tools * cut.tokens / sent});
}

}  // namespace secateur::agent
