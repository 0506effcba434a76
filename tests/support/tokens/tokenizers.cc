#include "tests/support/tokens/tokenizers.h"

#include "common/base/embedded.h"

namespace secateur::testing {

std::span<const EmbeddedFile> OtherRanks();

const tokens::Tokenizer& Cl100k() {
  static const tokens::Tokenizer tokenizer(OtherRanks()[0].contents);
  return tokenizer;
}

const tokens::Tokenizer& P50k() {
  static const tokens::Tokenizer tokenizer(OtherRanks()[1].contents);
  return tokenizer;
}

}  // namespace secateur::testing
