#pragma once

#include "common/tokens/tokenizer.h"

// Encodings that the product does not have, for a provider that counts differently from it.
namespace secateur::testing {

const tokens::Tokenizer& Cl100k();
const tokens::Tokenizer& P50k();

}  // namespace secateur::testing
