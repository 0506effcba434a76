#include "agent/exchange/caller_headers.h"

#include "common/base/text.h"
#include "common/pki/secrets.h"

namespace secateur::agent {

Callers ReadCallers(std::span<const CallerHeader> named, std::span<const Header> headers) {
  constexpr size_t kMaxValueBytes = 256;
  constexpr size_t kDigestDigits = 16;
  Callers callers;
  callers.reserve(named.size());
  for (const CallerHeader& entry : named) {
    std::string value(Trim(FindHeader(headers, entry.header)));
    if (entry.hashed && !value.empty()) {
      value = pki::Sha256(entry.salt + value).substr(0, kDigestDigits);
    }
    callers.emplace_back(entry.name, value.substr(0, kMaxValueBytes));
  }
  return callers;
}

}  // namespace secateur::agent
