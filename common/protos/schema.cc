#include "common/protos/schema.h"

#include <stdexcept>

#include "common/base/utf8.h"

namespace secateur::rpc {

namespace pb = google::protobuf;

const pb::MethodDescriptor& MethodTaking(const pb::Descriptor& request) {
  for (int i = 0; i < request.file()->service_count(); ++i) {
    const pb::ServiceDescriptor& service = *request.file()->service(i);
    for (int j = 0; j < service.method_count(); ++j) {
      if (service.method(j)->input_type() == &request) return *service.method(j);
    }
  }
  throw std::logic_error("no RPC takes a " + std::string(request.full_name()));
}

std::string PathOf(const pb::MethodDescriptor& method) {
  return "/" + std::string(method.service()->full_name()) + "/" + std::string(method.name());
}

absl::Status Parse(std::string_view bytes, pb::Message& message) {
  if (message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) return absl::OkStatus();
  return absl::DataLossError("unreadable " + std::string(message.GetDescriptor()->name()));
}

std::string AsText(std::string_view text, size_t max_bytes) {
  return CoercedToUtf8(text.substr(0, max_bytes));
}

pb::Timestamp ToTimestamp(absl::Time time) {
  pb::Timestamp timestamp;
  timestamp.set_seconds(absl::ToUnixSeconds(time));
  return timestamp;
}

absl::Time ToTime(const pb::Timestamp& timestamp) {
  return absl::FromUnixSeconds(timestamp.seconds());
}

}  // namespace secateur::rpc
