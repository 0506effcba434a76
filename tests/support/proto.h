#pragma once

#include <stdexcept>
#include <string>

#include <google/protobuf/text_format.h>

namespace secateur::testing {

// A message from protobuf's text format.
template <typename Message>
Message FromText(const std::string& text) {
  Message message;
  if (!google::protobuf::TextFormat::ParseFromString(text, &message)) {
    throw std::invalid_argument(text);
  }
  return message;
}

}  // namespace secateur::testing
