#include "agent/dialect/dialect.h"

#include <boost/json/serialize.hpp>
#include <fmt/format.h>

namespace secateur::agent {

std::string ErrorBody(const Dialect& dialect, int status, std::string_view message) {
  return fmt::format(
      fmt::runtime(dialect.error_shape), fmt::arg("status", status),
      fmt::arg("kind", status < 500 ? dialect.client_error : dialect.server_error),
      fmt::arg("message", boost::json::serialize(boost::json::string_view(message))));
}

}  // namespace secateur::agent
