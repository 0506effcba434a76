#pragma once

#include <string>
#include <string_view>

#include <absl/status/status.h>
#include <absl/time/time.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>
#include <google/protobuf/timestamp.pb.h>

// RPCs are found by descriptor, so no stub is generated and a new one needs no code here.
namespace secateur::rpc {

// The RPC in `request`'s .proto file that takes it. Aborts if there is none.
const google::protobuf::MethodDescriptor& MethodTaking(const google::protobuf::Descriptor& request);

// Such as "/secateur.v1.ListService/SetList".
std::string PathOf(const google::protobuf::MethodDescriptor& method);

// DATA_LOSS if `bytes` are no such message.
absl::Status Parse(std::string_view bytes, google::protobuf::Message& message);

// The start of `text`, fit for a string field: bytes that are not UTF-8 would make the whole
// message unreadable, and become `?`.
std::string AsText(std::string_view text, size_t max_bytes);

// To the second.
google::protobuf::Timestamp ToTimestamp(absl::Time time);
absl::Time ToTime(const google::protobuf::Timestamp& timestamp);

}  // namespace secateur::rpc
