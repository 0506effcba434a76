#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace secateur::http {

struct Field {
  std::string_view name;
  std::string_view value;
};

// The start line and headers of a request or a response, as views into its parser.
struct Head {
  std::string_view method;
  std::string_view target;
  int status = 0;
  std::string_view reason;
  std::vector<Field> fields;

  bool http11 = false;
  bool keep_alive = false;
  bool chunked = false;
  std::optional<uint64_t> content_length;

  // The first header of that name, in any letter case; empty if there is none.
  std::string_view Find(std::string_view name) const;
  // Whether a header of that name has `token` in its comma-separated list.
  bool Lists(std::string_view name, std::string_view token) const;
  bool ExpectsContinue() const { return http11 && Lists("expect", "100-continue"); }
};

bool ListsToken(std::string_view list, std::string_view token);

// Such as "HTTP/1.1 404 Not Found\r\n".
std::string StatusLine(int status);
void AppendField(std::string& head, std::string_view name, std::string_view value);
// The line that opens a chunk of that size.
std::string ChunkLine(size_t size);

inline constexpr std::string_view kCrlf = "\r\n";
inline constexpr std::string_view kLastChunk = "0\r\n\r\n";
inline constexpr std::string_view kContinue = "HTTP/1.1 100 Continue\r\n\r\n";

}  // namespace secateur::http
