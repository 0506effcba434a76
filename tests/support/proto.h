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

// A message in that format, on one line. What DebugString prints cannot be read back.
inline std::string ToText(const google::protobuf::Message& message) {
  google::protobuf::TextFormat::Printer printer;
  printer.SetSingleLineMode(true);
  std::string text;
  if (!printer.PrintToString(message, &text)) throw std::invalid_argument("unprintable");
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

}  // namespace secateur::testing
