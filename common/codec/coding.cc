#include "common/codec/coding.h"

#include "common/base/text.h"

namespace secateur::codec {

std::optional<Coding> ParseCoding(std::string_view content_encoding) {
  const std::string name = Lowercase(Trim(content_encoding));
  if (name.empty() || name == "identity") return Coding::kIdentity;
  if (name == "gzip" || name == "x-gzip") return Coding::kGzip;
  if (name == "deflate") return Coding::kDeflate;
  if (name == "br") return Coding::kBrotli;
  if (name == "zstd") return Coding::kZstd;
  return std::nullopt;
}

}  // namespace secateur::codec
