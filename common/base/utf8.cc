#include "common/base/utf8.h"

#include <boost/locale/utf.hpp>

namespace secateur {

std::string CoercedToUtf8(std::string_view text) {
  namespace utf = boost::locale::utf;
  std::string coerced(text);
  for (auto at = coerced.begin(); at != coerced.end();) {
    auto next = at;
    if (utf::is_valid_codepoint(utf::utf_traits<char>::decode(next, coerced.end()))) {
      at = next;
    } else {
      *at++ = '?';
    }
  }
  return coerced;
}

}  // namespace secateur
