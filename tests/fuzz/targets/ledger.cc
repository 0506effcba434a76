#include <array>

#include "common/ledger/sums.h"
#include "tests/fuzz/targets/targets.h"

namespace secateur::fuzz {

void StoredCounts(std::string_view input) {
  ledger::Sums sums;
  if (!sums.AddEncoded(input)) return;
  std::array<char, ledger::Sums::kMaxBytes> bytes{};
  const std::string_view encoded(bytes.data(), sums.Encode(bytes.data()) - bytes.data());
  v1::Counts counts;
  sums.AddTo(counts);
  ledger::ClearDerived(counts);
  Require(counts.SerializeAsString() == encoded, "sums are written as protobuf writes them");
  ledger::Sums again;
  Require(again.AddEncoded(encoded), "what was written can be read");
  v1::Counts counts_again;
  again.AddTo(counts_again);
  ledger::ClearDerived(counts_again);
  Require(counts_again.SerializeAsString() == encoded, "what was written reads as the same sums");
}

}  // namespace secateur::fuzz
