#pragma once

#include <string>
#include <string_view>

#include <absl/status/status.h>

namespace google::protobuf {
class Message;
}

// The JSON of `--json` and of the HTTP APIs. It is protobuf's own (lowerCamelCase keys, enums by
// name, RFC 3339 times) but for two things: 64-bit integers are numbers, and zeros, empty lists and
// empty text are present. Only a message, `optional` or `oneof` field that is unset is left out.
namespace secateur {

// On one line, without a line end.
std::string ToJson(const google::protobuf::Message& message);

// Keys may also be spelled as in the .proto file. An unknown key is INVALID_ARGUMENT.
absl::Status FromJson(std::string_view json, google::protobuf::Message& message);

}  // namespace secateur
