#include "common/ledger/items.h"

#include "common/ledger/counts.h"

namespace secateur::ledger {

void AddQuantities(const pricing::Item& item, v1::Counts& counts) {
  v1::Counts more;
  more.set_input_tokens(item.tokens.input);
  more.set_cache_read_tokens(item.tokens.cache_read);
  more.set_cache_write_tokens(item.tokens.short_write + item.tokens.long_write);
  more.set_long_cache_write_tokens(item.tokens.long_write);
  more.set_output_tokens(item.tokens.output);
  more.set_web_searches(item.searches);
  more.set_unpriced_extras(item.UnpricedSearches());
  Add(more, counts);
}

pricing::Tokens TokensOf(const v1::Counts& counts) {
  return {.input = counts.input_tokens(),
          .cache_read = counts.cache_read_tokens(),
          .short_write = counts.cache_write_tokens() - counts.long_cache_write_tokens(),
          .long_write = counts.long_cache_write_tokens(),
          .output = counts.output_tokens()};
}

}  // namespace secateur::ledger
