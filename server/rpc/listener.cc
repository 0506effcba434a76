#include "server/rpc/listener.h"

#include <set>

#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <openssl/ssl.h>

#include "common/protos/schema.h"
#include "common/rpc/wire.h"
#include "server/admin/api.h"
#include "server/fleet/enrolment.h"
#include "server/rpc/acceptor.h"
#include "server/rpc/reactors.h"
#include "server/rpc/reflection.h"

namespace secateur::server {
namespace {

constexpr size_t kMaxQueuedCalls = 1000;
// Anyone may send one, and it waits in a queue.
constexpr size_t kMaxEnrollBytes = 16 << 10;
constexpr int kMaxCallsOnAConnection = 16;
constexpr int kIdleConnectionMilliseconds = 5 * 60 * 1000;
constexpr std::chrono::milliseconds kShutdownGrace(500);

// OpenSSL keeps 33 KB of buffers for each connection, however idle, and gRPC has no setting for
// that. OpenSSL does call the owner of an index of extra data for each new context, whose
// connections inherit its mode. The same call for a connection comes too early from OpenSSL 3.2 on,
// and crashes.
void ReleaseIdleTlsBuffers() {
  [[maybe_unused]] static const int kIndex = SSL_CTX_get_ex_new_index(
      0, nullptr,
      [](void* context, void*, CRYPTO_EX_DATA*, int, long, void*) {
        SSL_CTX_set_mode(static_cast<SSL_CTX*>(context), SSL_MODE_RELEASE_BUFFERS);
      },
      nullptr, nullptr);
}

std::string TokenOf(const grpc::CallbackServerContext& context) {
  const auto header = context.client_metadata().find("authorization");
  if (header == context.client_metadata().end()) return "";
  return std::string(BearerToken({header->second.data(), header->second.size()}));
}

// TLS has verified it against the authority.
std::optional<pki::HostCertificate> CertificateOf(const grpc::CallbackServerContext& context) {
  const auto pems = context.auth_context()->FindPropertyValues(GRPC_X509_PEM_CERT_PROPERTY_NAME);
  if (pems.empty()) return std::nullopt;
  absl::StatusOr<pki::HostCertificate> certificate =
      pki::ReadHostCertificate({pems.front().data(), pems.front().size()});
  return certificate.ok() ? std::optional(*std::move(certificate)) : std::nullopt;
}

absl::Status ParseRequest(const std::string& bytes, google::protobuf::Message& request) {
  const absl::Status parsed = rpc::Parse(bytes, request);
  return parsed.ok() ? parsed : Invalid("{}; text must be UTF-8", Message(parsed));
}

class Listener final : public RpcListener, private grpc::CallbackGenericService {
 public:
  Listener(const Api& api, const Enrolment& enrolment, HubThread& hub)
      : api_(api), enrolment_(enrolment), hub_(hub) {
    std::set<std::string> services = {std::string(enroll_.service()->full_name())};
    for (const auto& [name, method] : api.methods()) {
      methods_[rpc::PathOf(*method.descriptor)] = &method;
      services.emplace(method.descriptor->service()->full_name());
    }
    services_.assign(services.begin(), services.end());
  }

  ~Listener() override {
    if (acceptor_) acceptor_->Stop();
    if (server_) server_->Shutdown(std::chrono::system_clock::now() + kShutdownGrace);
  }

  absl::Status Listen(const RpcOptions& options) {
    absl::StatusOr<std::unique_ptr<Acceptor>> acceptor = Acceptor::Listen(options.address);
    if (!acceptor.ok()) {
      return absl::UnavailableError(
          fmt::format("{}; choose another address with --listen, or for `up` with --server-listen",
                      Message(acceptor.status())));
    }
    acceptor_ = *std::move(acceptor);
    rpc::QuietenLibraries();
    ReleaseIdleTlsBuffers();
    // Enrolment shares the port, so a certificate is optional here and checked for each call.
    grpc::SslServerCredentialsOptions tls(GRPC_SSL_REQUEST_CLIENT_CERTIFICATE_AND_VERIFY);
    tls.pem_root_certs = options.ca_certificate;
    for (const pki::KeyPair& pair : options.identities) {
      tls.pem_key_cert_pairs.push_back({pair.private_key, pair.certificate});
    }
    grpc::EnableDefaultHealthCheckService(true);
    grpc::ServerBuilder builder;
    entrance_ = builder.experimental().AddExternalConnectionAcceptor(
        grpc::ServerBuilder::experimental_type::ExternalConnectionType::FROM_FD,
        grpc::SslServerCredentials(tls));
    builder.RegisterCallbackGenericService(this);
    builder.SetMaxReceiveMessageSize(rpc::kMaxRequestBytes);
    // gRPC inflates a message before it holds it against that limit.
    builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_DEFLATE, false);
    builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_GZIP, false);
    builder.AddChannelArgument(GRPC_ARG_MAX_CONCURRENT_STREAMS, kMaxCallsOnAConnection);
    builder.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_IDLE_MS, kIdleConnectionMilliseconds);
    builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS,
                               rpc::kPingMilliseconds / 3);
    builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 4 * rpc::kPingMilliseconds);
    builder.AddChannelArgument(GRPC_ARG_HTTP2_BDP_PROBE, 0);
    builder.AddChannelArgument(GRPC_ARG_ENABLE_CHANNELZ, 0);
    server_ = builder.BuildAndStart();
    if (!server_) return absl::InternalError("gRPC refused its settings or certificates");
    for (const std::string& service : services_) {
      server_->GetHealthCheckService()->SetServingStatus(service, true);
    }
    address_ = {.host = options.address.host, .port = acceptor_->port()};
    acceptor_->Start([this, listening = acceptor_->descriptor()](int descriptor) {
      grpc::experimental::ExternalConnectionAcceptor::NewConnectionParameters connection;
      // Current gRPC drops a connection that comes without this.
      connection.listener_fd = listening;
      connection.fd = descriptor;
      entrance_->HandleNewConnection(&connection);
    });
    return absl::OkStatus();
  }

  const http::Address& address() const override { return address_; }

 private:
  Reactor* CreateReactor(grpc::GenericCallbackServerContext* context) override {
    const std::string& path = context->method();
    if (path == connect_path_) {
      std::optional<pki::HostCertificate> certificate = CertificateOf(*context);
      if (!certificate) return Refuse(absl::UnauthenticatedError("a host's certificate is needed"));
      acceptor_->Trust(context->peer());
      return Attach(hub_, *context, *std::move(certificate));
    }
    if (path == enroll_path_) return Enroll(*context);
    if (const auto method = methods_.find(path); method != methods_.end()) {
      return Operate(*method->second, *context);
    }
    if (path == "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo" ||
        path == "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo") {
      return Describe(*context);
    }
    return Refuse(absl::UnimplementedError("the server has no such RPC; it may need an upgrade"));
  }

  Reactor* Enroll(const grpc::CallbackServerContext& context) {
    return Respond(
        context, enrolments_, enrolments_,
        {.respond = [this, &context](const std::string& bytes) -> absl::StatusOr<std::string> {
           v1::EnrollRequest request;
           RETURN_IF_ERROR(ParseRequest(bytes, request));
           ASSIGN_OR_RETURN(const auto response,
                            enrolment_.Enroll(request, CertificateOf(context)));
           acceptor_->Trust(context.peer());
           return response.SerializeAsString();
         },
         .max_request_bytes = kMaxEnrollBytes});
  }

  std::function<absl::Status()> AdmitOperator(const grpc::CallbackServerContext& context) {
    return [this, &context] {
      RETURN_IF_ERROR(api_.Authenticate(TokenOf(context)).status());
      acceptor_->Trust(context.peer());
      return absl::OkStatus();
    };
  }

  JobQueue& QueueFor(const Api::Method& method) {
    if (method.descriptor->name() == "SetHalt") return halts_;
    return method.writes ? writes_ : reads_;
  }

  Reactor* Operate(const Api::Method& method, const grpc::CallbackServerContext& context) {
    return Respond(context, admissions_, QueueFor(method),
                   {.admit = AdmitOperator(context),
                    .respond = [this, &method, token = TokenOf(context)](
                                   const std::string& bytes) -> absl::StatusOr<std::string> {
                      const std::unique_ptr<Api::Message> request = method.NewRequest();
                      RETURN_IF_ERROR(ParseRequest(bytes, *request));
                      ASSIGN_OR_RETURN(const auto response, api_.Invoke(method, token, *request));
                      return response->SerializeAsString();
                    }});
  }

  Reactor* Describe(const grpc::CallbackServerContext& context) {
    return Respond(context, admissions_, reads_,
                   {.admit = AdmitOperator(context),
                    .respond = [this](const std::string& bytes) -> absl::StatusOr<std::string> {
                      v1::ReflectionQuestion question;
                      RETURN_IF_ERROR(ParseRequest(bytes, question));
                      return Reflect(question, services_).SerializeAsString();
                    },
                    .repeats = true});
  }

  const Api& api_;
  const Enrolment& enrolment_;
  HubThread& hub_;
  const google::protobuf::MethodDescriptor& enroll_ =
      rpc::MethodTaking(*v1::EnrollRequest::descriptor());
  const std::string enroll_path_ = rpc::PathOf(enroll_);
  const std::string connect_path_ =
      rpc::PathOf(rpc::MethodTaking(*v1::ConnectRequest::descriptor()));
  std::map<std::string, const Api::Method*> methods_;
  std::vector<std::string> services_;
  std::unique_ptr<Acceptor> acceptor_;
  // Apart, so that no crowd of one kind holds up another, and nothing holds up a halt.
  JobQueue admissions_{2, kMaxQueuedCalls};
  JobQueue reads_{4, kMaxQueuedCalls};
  JobQueue writes_{2, kMaxQueuedCalls};
  JobQueue halts_{1, kMaxQueuedCalls};
  JobQueue enrolments_{2, kMaxQueuedCalls};
  std::unique_ptr<grpc::experimental::ExternalConnectionAcceptor> entrance_;
  http::Address address_;
  std::unique_ptr<grpc::Server> server_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<RpcListener>> RpcListener::Start(const RpcOptions& options,
                                                                const Api& api,
                                                                const Enrolment& enrolment,
                                                                HubThread& hub) {
  auto listener = std::make_unique<Listener>(api, enrolment, hub);
  RETURN_IF_ERROR(listener->Listen(options));
  return listener;
}

}  // namespace secateur::server
