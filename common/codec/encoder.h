#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "common/codec/coding.h"

namespace secateur::codec {

// Applies a content coding, at a level that favours speed.
class Encoder {
 public:
  enum class Then {
    kMore,
    // The output so far then decodes to all of the input so far.
    kFlush,
    kEnd,
  };

  static std::unique_ptr<Encoder> Create(Coding coding);
  virtual ~Encoder() = default;

  // Appends to `output`.
  virtual void Write(std::string_view input, Then then, std::string& output) = 0;
};

// The pieces, one after another, as one stream.
std::string Encode(Coding coding, std::span<const std::string_view> pieces);
inline std::string Encode(Coding coding, std::string_view input) {
  return Encode(coding, std::span(&input, 1));
}

}  // namespace secateur::codec
