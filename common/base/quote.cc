#include "common/base/quote.h"

#include <boost/json/serialize.hpp>

namespace secateur {

std::string QuoteJson(std::string_view text) {
  return boost::json::serialize(boost::json::string_view(text));
}

}  // namespace secateur
