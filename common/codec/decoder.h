#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include <absl/status/statusor.h>

#include "common/codec/coding.h"

namespace secateur::codec {

// Undoes a content coding, on input that is cut at any byte. After an error it must not be used.
class Decoder {
 public:
  // Returning an error stops the decoding.
  using Sink = std::function<absl::Status(std::string_view)>;

  static std::unique_ptr<Decoder> Create(Coding coding, size_t max_output_bytes);
  virtual ~Decoder() = default;

  // Gives `sink` all that the input so far decodes to. DATA_LOSS if it is corrupt;
  // RESOURCE_EXHAUSTED once the output would pass its limit.
  absl::Status Feed(std::string_view input, const Sink& sink);

  // Whether the input so far ends where a stream may.
  bool complete() const { return complete_; }

 protected:
  struct Progress {
    size_t consumed = 0;
    size_t produced = 0;
    bool at_end = false;
    bool corrupt = false;
  };
  virtual Progress Step(std::string_view input, std::span<char> output) = 0;

 private:
  size_t max_output_bytes_ = 0;
  size_t output_bytes_ = 0;
  bool complete_ = false;
};

// Fails as Decoder::Feed does, and with DATA_LOSS if `input` is cut short.
absl::StatusOr<std::string> Decode(Coding coding, std::string_view input, size_t max_output_bytes);

}  // namespace secateur::codec
