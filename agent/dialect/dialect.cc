#include "agent/dialect/dialect.h"

#include <fmt/format.h>

#include "common/base/quote.h"

namespace secateur::agent {

std::string ErrorBody(const Dialect& dialect, int status, std::string_view message) {
  return fmt::format(fmt::runtime(dialect.error_shape), fmt::arg("status", status),
                     fmt::arg("kind", status < 500 ? dialect.client_error : dialect.server_error),
                     fmt::arg("message", QuoteJson(message)));
}

}  // namespace secateur::agent
