#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "agent/dialect/dialect.h"

namespace secateur::agent {

// What Bedrock and Gemini put around a request whose tokens are to be counted.
class Envelope {
 public:
  // Null if `text`, which is borrowed, holds no request.
  static std::unique_ptr<Envelope> Open(std::string_view text);

  const Dialect& dialect() const { return *dialect_; }
  std::string_view request() const { return in_base64_ ? decoded_ : place_; }

  // The whole text with `edited` for its request, or no pieces if that has none. It lasts until the
  // next call.
  std::span<const std::string_view> Seal(std::span<const std::string_view> edited);

 private:
  std::string_view text_;
  // The part of the text that is the request.
  std::string_view place_;
  const Dialect* dialect_ = nullptr;
  bool in_base64_ = false;
  std::string decoded_;
  std::string encoded_;
  std::vector<std::string_view> sealed_;
};

}  // namespace secateur::agent
