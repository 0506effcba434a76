#include "common/http/head.h"

#include <algorithm>
#include <ostream>  // Beast 1.81 forgets it.

#include <boost/beast/http/status.hpp>
#include <fmt/format.h>

#include "common/base/text.h"

namespace secateur::http {
namespace {

bool IsNamed(const Field& field, std::string_view name) {
  return field.name.size() == name.size() && EqualsIgnoringCase(field.name, name);
}

}  // namespace

std::string_view Head::Find(std::string_view name) const {
  const auto found =
      std::ranges::find_if(fields, [&](const Field& field) { return IsNamed(field, name); });
  return found == fields.end() ? std::string_view() : found->value;
}

bool Head::Lists(std::string_view name, std::string_view token) const {
  return std::ranges::any_of(fields, [&](const Field& field) {
    return IsNamed(field, name) && ListsToken(field.value, token);
  });
}

bool ListsToken(std::string_view list, std::string_view token) {
  while (list.size() >= token.size() && !list.empty()) {
    const std::string_view item = list.substr(0, list.find(','));
    if (EqualsIgnoringCase(Trim(item), token)) return true;
    list.remove_prefix(std::min(list.size(), item.size() + 1));
  }
  return false;
}

std::string StatusLine(int status) {
  namespace beast = boost::beast::http;
  const beast::status known = beast::int_to_status(static_cast<unsigned>(status));
  return fmt::format(
      "HTTP/1.1 {} {}\r\n", status,
      known == beast::status::unknown ? "" : std::string_view(beast::obsolete_reason(known)));
}

void AppendField(std::string& head, std::string_view name, std::string_view value) {
  head.append(name).append(": ").append(value).append(kCrlf);
}

std::string ChunkLine(size_t size) { return fmt::format("{:x}\r\n", size); }

}  // namespace secateur::http
