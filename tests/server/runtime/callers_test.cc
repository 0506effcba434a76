// Every RPC against every kind of caller.

#include <future>
#include <map>

#include <grpcpp/create_channel.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/security/credentials.h>

#include "common/pki/certificates.h"
#include "common/pki/token.h"
#include "common/protos/schema.h"
#include "common/rpc/wire.h"
#include "secateur/v1/admin_hosts.pb.h"
#include "secateur/v1/link.pb.h"
#include "secateur/v1/reflection.pb.h"
#include "tests/server/runtime/fixture.h"

namespace secateur::testing {
namespace {

namespace pb = google::protobuf;
using Code = absl::StatusCode;

constexpr const char* kReflection = "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo";

// Written out here, so that no RPC gets or changes its role unnoticed.
const std::map<std::string, v1::Role> kLeastRole = {
    {"ListCorrections", v1::ROLE_VIEWER},
    {"Reprice", v1::ROLE_OPERATOR},
    {"Diff", v1::ROLE_VIEWER},
    {"ForgetHost", v1::ROLE_OPERATOR},
    {"ListWaitingLabels", v1::ROLE_VIEWER},
    {"ListAutopilots", v1::ROLE_VIEWER},
    {"SetAutopilot", v1::ROLE_OPERATOR},
    {"EstimateChange", v1::ROLE_VIEWER},
    {"GetCaller", v1::ROLE_VIEWER},
    {"GetHost", v1::ROLE_VIEWER},
    {"GetPricing", v1::ROLE_VIEWER},
    {"GetUsage", v1::ROLE_VIEWER},
    {"ListAuditEntries", v1::ROLE_VIEWER},
    {"ListHosts", v1::ROLE_VIEWER},
    {"ListLists", v1::ROLE_VIEWER},
    {"ListRevisions", v1::ROLE_VIEWER},
    {"ListRollouts", v1::ROLE_VIEWER},
    {"ListTools", v1::ROLE_VIEWER},
    {"SignOut", v1::ROLE_VIEWER},
    {"SummarizeHosts", v1::ROLE_VIEWER},
    {"Apply", v1::ROLE_OPERATOR},
    {"DeleteList", v1::ROLE_OPERATOR},
    {"LabelHosts", v1::ROLE_OPERATOR},
    {"RollBackList", v1::ROLE_OPERATOR},
    {"SetHalt", v1::ROLE_OPERATOR},
    {"SetList", v1::ROLE_OPERATOR},
    {"SetPricing", v1::ROLE_OPERATOR},
    {"StartRollout", v1::ROLE_OPERATOR},
    {"SteerRollout", v1::ROLE_OPERATOR},
    {"CreateToken", v1::ROLE_ADMIN},
    {"ListTokens", v1::ROLE_ADMIN},
    {"RevokeHost", v1::ROLE_ADMIN},
    {"RevokeToken", v1::ROLE_ADMIN},
    {"ListPrices", v1::ROLE_VIEWER},
};

enum class HostIdentity { kNoHost, kHost, kRevokedHost, kFailsHandshake };

struct Caller {
  std::string name;
  rpc::Endpoint endpoint;
  v1::Role role = v1::ROLE_UNSPECIFIED;
  HostIdentity host_identity = HostIdentity::kNoHost;
};

// The first answer to `request`, or how the call ended.
absl::StatusOr<std::string> FirstAnswer(const rpc::Client& client, const std::string& path,
                                        const pb::Message& request) {
  std::promise<absl::StatusOr<std::string>> promise;
  bool answered = false;
  const auto answer = [&](absl::StatusOr<std::string> outcome) {
    if (!std::exchange(answered, true)) promise.set_value(std::move(outcome));
  };
  const auto stream =
      client.Open(path, {.on_message = answer, .on_end = [&](const absl::Status& status) {
                           answer(status.ok() ? absl::UnknownError("") : status);
                         }});
  stream->Send(request);
  return promise.get_future().get();
}

// An empty request may well be invalid, which it takes permission to find out.
Code Access(const absl::Status& status) {
  const bool refused = absl::IsUnauthenticated(status) || absl::IsPermissionDenied(status) ||
                       absl::IsUnavailable(status) || absl::IsUnimplemented(status) ||
                       absl::IsInternal(status);
  return refused ? status.code() : Code::kOk;
}

class CallersTest : public ServerTest {
 protected:
  CallersTest() {
    const auto with_token = [&](const std::string& name, const std::string& token, v1::Role role) {
      callers_.push_back({name, anonymous_, role});
      callers_.back().endpoint.token = token;
    };
    const v1::Role none = v1::ROLE_UNSPECIFIED;
    const std::string revoked = NewToken("role: ROLE_ADMIN");
    Admin<v1::RevokeTokenResponse, v1::RevokeTokenRequest>("token: '" + revoked + "'");
    with_token("nobody", "", none);
    with_token("a made-up token", pki::MakeSecret(), none);
    with_token("an admin's id with another secret", server_->admin().token.substr(0, 20), none);
    with_token("an expired admin", NewToken("role: ROLE_ADMIN ttl { seconds: 60 }"), none);
    with_token("a revoked admin", revoked, none);
    with_token("a join token", pki::ParseJoinToken(NewToken(""))->secret, none);
    with_token("a viewer", NewToken("role: ROLE_VIEWER"), v1::ROLE_VIEWER);
    with_token("an operator", NewToken("role: ROLE_OPERATOR"), v1::ROLE_OPERATOR);
    with_token("an admin", NewToken("role: ROLE_ADMIN"), v1::ROLE_ADMIN);
    seconds_ahead_ = 61;

    callers_.push_back({"a host", Enrolled("sound"), none, HostIdentity::kHost});
    callers_.push_back({"a revoked host", Enrolled("revoked"), none, HostIdentity::kRevokedHost});
    Admin<v1::RevokeHostResponse, v1::RevokeHostRequest>("host: 'revoked'");
    const pki::KeyPair own{Contents(folder_.Path("server/pki/ca.pem")),
                           Contents(folder_.Path("server/pki/ca-key.pem"))};
    callers_.push_back({"an expired host", SignedBy(own, absl::Now() - absl::Minutes(1)), none,
                        HostIdentity::kFailsHandshake});
    callers_.push_back(
        {"another fleet's host",
         SignedBy(*pki::Authority::Generate(absl::Now()), absl::Now() + absl::Hours(1)), none,
         HostIdentity::kFailsHandshake});
  }

  v1::EnrollRequest RequestFor(const std::string& key) {
    v1::EnrollRequest request;
    request.set_certificate_request(*pki::MakeRequest(key));
    return request;
  }

  rpc::Endpoint Enrolled(const std::string& name) {
    rpc::Endpoint endpoint = anonymous_;
    endpoint.private_key = *pki::GenerateKey();
    v1::EnrollRequest request = RequestFor(endpoint.private_key);
    request.set_hostname(name);
    request.set_secret(pki::ParseJoinToken(NewToken(""))->secret);
    endpoint.certificate = rpc::Client(anonymous_).Call<v1::EnrollResponse>(request)->certificate();
    return endpoint;
  }

  rpc::Endpoint SignedBy(const pki::KeyPair& authority, absl::Time expiry) {
    rpc::Endpoint endpoint = anonymous_;
    endpoint.private_key = *pki::GenerateKey();
    endpoint.certificate = *pki::Authority::Load(authority)->IssueHost(
        *pki::MakeRequest(endpoint.private_key), {"id", "token", expiry - absl::Hours(2), expiry});
    return endpoint;
  }

  // As the server itself lists them.
  std::vector<const pb::MethodDescriptor*> OperatorMethods() {
    v1::ReflectionAnswer answer;
    answer.ParseFromString(*FirstAnswer(rpc::Client(server_->admin()), kReflection,
                                        FromText<v1::ReflectionQuestion>("list_services: ''")));
    std::vector<const pb::MethodDescriptor*> methods;
    for (const auto& listed : answer.services().services()) {
      const auto* service = pb::DescriptorPool::generated_pool()->FindServiceByName(listed.name());
      if (service == nullptr || service->name() == "AgentService") continue;
      for (int i = 0; i < service->method_count(); ++i) methods.push_back(service->method(i));
    }
    return methods;
  }

  static Code Expected(const Caller& caller, v1::Role least) {
    if (caller.host_identity == HostIdentity::kFailsHandshake) return Code::kUnavailable;
    if (caller.role == v1::ROLE_UNSPECIFIED) return Code::kUnauthenticated;
    return caller.role < least ? Code::kPermissionDenied : Code::kOk;
  }

  const rpc::Endpoint anonymous_{server_->admin().address, server_->admin().ca_certificate};
  std::vector<Caller> callers_;
};

TEST_F(CallersTest, EachOperatorRpcAdmitsItsRoleAndAboveOverGrpcAndHttp) {
  const std::vector<const pb::MethodDescriptor*> methods = OperatorMethods();
  ASSERT_EQ(methods.size(), kLeastRole.size());
  for (const Caller& caller : callers_) {
    const rpc::Client client(caller.endpoint);
    for (const pb::MethodDescriptor* method : methods) {
      const std::string name(method->name());
      SCOPED_TRACE(caller.name + " calls " + name);
      ASSERT_TRUE(kLeastRole.contains(name));
      const Code expected = Expected(caller, kLeastRole.at(name));
      const pb::Message& empty =
          *pb::MessageFactory::generated_factory()->GetPrototype(method->input_type());
      EXPECT_EQ(Access(FirstAnswer(client, rpc::PathOf(*method), empty).status()), expected);
      const int status = Http("POST", "/v1/rpc/" + name, caller.endpoint.token, "{}").status;
      if (expected == Code::kOk) {
        EXPECT_THAT(status, ::testing::AnyOf(200, 400, 404));
      } else {
        EXPECT_EQ(status, expected == Code::kPermissionDenied ? 403 : 401);
      }
    }
    SCOPED_TRACE(caller.name);
    const Code reads = Expected(caller, v1::ROLE_VIEWER);
    EXPECT_EQ(Access(FirstAnswer(client, kReflection, v1::ReflectionQuestion()).status()), reads);
    for (const char* target : {"/v1/usage", "/metrics"}) {
      EXPECT_EQ(Http("GET", target, caller.endpoint.token).status, reads == Code::kOk ? 200 : 401);
    }
    EXPECT_EQ(Http("GET", "/healthz", caller.endpoint.token).status, 200);
  }
  fmt::print("{} operator RPCs and 2 agent RPCs, {} callers\n", methods.size(), callers_.size());
}

TEST_F(CallersTest, OnlyAHostConnectsAndOnlyAsItself) {
  Enrolled("victim");
  const auto hello = FromText<v1::ConnectRequest>("hello { epoch: 7 hostname: 'victim' }");
  const std::map<HostIdentity, Code> expected = {
      {HostIdentity::kNoHost, Code::kUnauthenticated},
      {HostIdentity::kHost, Code::kOk},
      {HostIdentity::kRevokedHost, Code::kPermissionDenied},
      {HostIdentity::kFailsHandshake, Code::kUnavailable}};
  for (const Caller& caller : callers_) {
    const absl::StatusOr<std::string> answer =
        FirstAnswer(rpc::Client(caller.endpoint),
                    rpc::PathOf(rpc::MethodTaking(*hello.GetDescriptor())), hello);
    EXPECT_EQ(answer.status().code(), expected.at(caller.host_identity)) << caller.name;
    v1::ConnectResponse response;
    if (answer.ok() && response.ParseFromString(*answer)) {
      EXPECT_EQ(response.welcome().host_name(), "sound");
    }
  }
}

TEST_F(ServerTest, ACompressedMessageIsNeverInflated) {
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  grpc::GenericStub stub(grpc::CreateCustomChannel(
      options_.listen, grpc::SslCredentials({server_->admin().ca_certificate}), arguments));
  for (const grpc_compression_algorithm algorithm : {GRPC_COMPRESS_GZIP, GRPC_COMPRESS_DEFLATE}) {
    grpc::ClientContext context;
    context.set_compression_algorithm(algorithm);
    const grpc::ByteBuffer zeros = rpc::ToBuffer(std::string(1 << 20, '\0'));
    grpc::ByteBuffer answer;
    std::promise<grpc::Status> ended;
    stub.UnaryCall(&context, rpc::PathOf(rpc::MethodTaking(*v1::EnrollRequest::descriptor())), {},
                   &zeros, &answer, [&](const grpc::Status& status) { ended.set_value(status); });
    EXPECT_EQ(ended.get_future().get().error_code(), grpc::UNIMPLEMENTED);
  }
}

TEST_F(CallersTest, ANewKeyIsSignedOnlyForAJoinTokenOrAHostsClone) {
  for (const Caller& caller : callers_) {
    v1::EnrollRequest request = RequestFor(*pki::GenerateKey());
    request.set_secret(caller.endpoint.token);
    const bool may = caller.name == "a join token" || caller.host_identity == HostIdentity::kHost;
    EXPECT_EQ(rpc::Client(caller.endpoint).Call<v1::EnrollResponse>(request).status().code(),
              may                                                     ? Code::kOk
              : caller.host_identity == HostIdentity::kFailsHandshake ? Code::kUnavailable
                                                                      : Code::kPermissionDenied)
        << caller.name;
  }
}

}  // namespace
}  // namespace secateur::testing
