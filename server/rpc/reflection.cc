#include "server/rpc/reflection.h"

#include <set>

#include <absl/status/status.h>
#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/text_format.h>

namespace secateur::server {
namespace {

namespace pb = google::protobuf;

constexpr const char* kHealthService = "grpc.health.v1.Health";

// gRPC serves this protocol without a descriptor, and grpcurl needs one to call it.
constexpr const char* kHealthFile = R"pb(
  name: "grpc/health/v1/health.proto"
  package: "grpc.health.v1"
  syntax: "proto3"
  message_type {
    name: "HealthCheckRequest"
    field { name: "service" number: 1 label: LABEL_OPTIONAL type: TYPE_STRING }
  }
  message_type {
    name: "HealthCheckResponse"
    field { name: "status" number: 1 label: LABEL_OPTIONAL type_name: "ServingStatus" }
    enum_type {
      name: "ServingStatus"
      value { name: "UNKNOWN" number: 0 }
      value { name: "SERVING" number: 1 }
      value { name: "NOT_SERVING" number: 2 }
      value { name: "SERVICE_UNKNOWN" number: 3 }
    }
  }
  service {
    name: "Health"
    method { name: "Check" input_type: "HealthCheckRequest" output_type: "HealthCheckResponse" }
    method {
      name: "Watch"
      input_type: "HealthCheckRequest"
      output_type: "HealthCheckResponse"
      server_streaming: true
    }
  }
)pb";

const pb::DescriptorPool& Pool() {
  static const pb::DescriptorPool* const pool = [] {
    auto* made = new pb::DescriptorPool(pb::DescriptorPool::generated_pool());
    pb::FileDescriptorProto health;
    static_cast<void>(pb::TextFormat::ParseFromString(kHealthFile, &health));
    made->BuildFile(health);
    return made;
  }();
  return *pool;
}

void AddWithImports(const pb::FileDescriptor* file, std::set<const pb::FileDescriptor*>& added,
                    v1::ReflectionAnswer& answer) {
  if (!added.insert(file).second) return;
  pb::FileDescriptorProto proto;
  file->CopyTo(&proto);
  file->CopyJsonNameTo(&proto);
  answer.mutable_files()->add_files(proto.SerializeAsString());
  for (int i = 0; i < file->dependency_count(); ++i) {
    AddWithImports(file->dependency(i), added, answer);
  }
}

}  // namespace

v1::ReflectionAnswer Reflect(const v1::ReflectionQuestion& question,
                             const std::vector<std::string>& services) {
  v1::ReflectionAnswer answer;
  *answer.mutable_question() = question;
  if (question.has_list_services()) {
    answer.mutable_services()->add_services()->set_name(kHealthService);
    for (const std::string& name : services)
      answer.mutable_services()->add_services()->set_name(name);
    return answer;
  }
  const pb::FileDescriptor* file = question.has_file_by_name()
                                       ? Pool().FindFileByName(question.file_by_name())
                                       : Pool().FindFileContainingSymbol(question.file_by_symbol());
  if (file == nullptr) {
    answer.mutable_error()->set_code(static_cast<int>(absl::StatusCode::kNotFound));
    answer.mutable_error()->set_message("not found");
    return answer;
  }
  std::set<const pb::FileDescriptor*> added;
  AddWithImports(file, added, answer);
  return answer;
}

}  // namespace secateur::server
