#include "agent/exchange/head.h"

#include "common/base/text.h"

namespace secateur::agent {

std::string_view FindHeader(std::span<const Header> headers, std::string_view name) {
  for (const Header& header : headers) {
    if (header.name.size() == name.size() && EqualsIgnoringCase(header.name, name)) {
      return header.value;
    }
  }
  return {};
}

}  // namespace secateur::agent
