#include "tests/harness/harness.h"

#include <algorithm>
#include <iostream>
#include <stdexcept>

#include <gtest/gtest.h>

#include "common/base/status.h"
#include "common/base/text.h"
#include "tests/support/traffic/traffic.h"

namespace secateur::testing {
namespace {

template <typename T>
T Must(absl::StatusOr<T> result, std::string_view context) {
  if (!result.ok()) throw std::runtime_error(Within(context, result.status()).ToString());
  return *std::move(result);
}

const Json& Pointed(const Json& value, std::string_view pointer) {
  boost::system::error_code error;
  const Json* found = value.find_pointer(pointer, error);
  if (found != nullptr) return *found;
  throw std::runtime_error(fmt::format("no {} in {}", pointer, standin::Print(value)));
}

void Append(Arguments& arguments, const Arguments& more) {
  arguments.insert(arguments.end(), more.begin(), more.end());
}

standin::Response Get(const std::string& url, const standin::Headers& headers = {}) {
  return standin::OverHttp(url)({.headers = headers, .method = "GET"});
}

}  // namespace

int64_t IntAt(const Json& value, std::string_view pointer) {
  return Pointed(value, pointer).to_number<int64_t>();
}

std::string TextAt(const Json& value, std::string_view pointer) {
  return std::string(Pointed(value, pointer).as_string());
}

Json GetJson(const std::string& url, const standin::Headers& headers) {
  const standin::Response response = Get(url, headers);
  const std::string context = fmt::format("{}: {} {}", url, response.status, response.Body());
  if (response.status != 200) throw std::runtime_error(context);
  return Must(standin::Parse(response.Body()), context);
}

standin::Request Replayed(std::string_view name) {
  const Recorded recorded = Traffic(name);
  standin::Request request{recorded.target, recorded.body, recorded.headers};
  std::erase_if(request.headers, [](const auto& header) {
    return EqualsIgnoringCase(header.first, "host") ||
           EqualsIgnoringCase(header.first, "content-length");
  });
  return request;
}

Home::Home() : environment{{"HOME", path()}, {"TZ", "UTC"}} {
  if (const char* path = std::getenv("PATH")) environment["PATH"] = path;
}

std::unique_ptr<Process> Home::Spawn(const Arguments& arguments, const std::string& input) const {
  Arguments argv{program};
  Append(argv, arguments);
  return std::make_unique<Process>(argv, environment, path(), input);
}

CliResult Home::Cli(const Arguments& arguments, const std::string& input) const {
  const std::unique_ptr<Process> process = Spawn(arguments, input);
  return {process->Wait(), process->Out(), process->Err()};
}

std::string Home::Ok(const Arguments& arguments) const {
  CliResult result = Cli(arguments);
  if (result.exit_code == 0) return std::move(result.out);
  throw std::runtime_error(fmt::format("`secateur {}` exited with {}:\n{}{}", Join(arguments, " "),
                                       result.exit_code, result.out, result.err));
}

Json Home::OkJson(Arguments arguments) const {
  arguments.emplace_back("--json");
  const std::string out = Ok(arguments);
  return Must(standin::Parse(out), out);
}

StandIn::StandIn(standin::Options options)
    : provider(std::move(options)), server(Must(standin::Server::Start(provider), "stand-in")) {}

Arguments StandIn::UpstreamFlags() const {
  Arguments flags;
  for (const char* name : {"anthropic", "openai", "chatgpt", "gemini"}) {
    Append(flags, {"--upstream", fmt::format("{}={}", name, server->url())});
  }
  return flags;
}

Service::~Service() {
  if (process_ && (::testing::Test::HasFailure() || std::uncaught_exceptions() > 0)) {
    std::cerr << "--- secateur " << Join(arguments, " ") << "\n"
              << process_->Out() << process_->Err();
  }
}

int Service::Stop(int signal) {
  process_->Signal(signal);
  return process_->Wait();
}

void Service::Start() {
  process_ = home_.Spawn(arguments);
  const auto settled = [this] { return !process_->Running() || Get(health_url_).status == 200; };
  if (!WaitUntil(settled) || !process_->Running()) {
    throw std::runtime_error("it did not become healthy");
  }
}

void Service::Launch(const Port& health, const Arguments& flags) {
  health_url_ = health.url() + "/healthz";
  Append(arguments, flags);
  Start();
}

ProxyService::ProxyService(Home& home, const StandIn& stand_in, const char* command)
    : Service(home) {
  arguments = {command, "--listen", proxy_port.address(), "--api-listen", api_port.address()};
  Append(arguments, stand_in.UpstreamFlags());
  home.environment["SECATEUR_API"] = api_port.address();
}

std::string ProxyService::BaseUrl(std::string_view upstream) const {
  return fmt::format("{}/{}", proxy_port.url(), upstream);
}

standin::Transport ProxyService::To(std::string_view upstream) const {
  return standin::OverHttp(BaseUrl(upstream));
}

Json ProxyService::Api(std::string_view target) const {
  return GetJson(api_port.url().append(target));
}

void ProxyService::AwaitList(std::string_view name, int64_t revision) const {
  const auto in_force = [&] {
    const Json state = Api("/v1/state");
    return std::ranges::any_of(state.at("lists").as_array(), [&](const Json& list) {
      return TextAt(list, "/name") == name && IntAt(list, "/revision") == revision;
    });
  };
  if (!WaitUntil(in_force)) throw std::runtime_error(fmt::format("list {} did not arrive", name));
}

AgentProcess::AgentProcess(Home& home, const StandIn& stand_in, const Arguments& flags,
                           const std::string& name)
    : ProxyService(home, stand_in, "agent") {
  Append(arguments, {"--data", home.Path(name)});
  Launch(api_port, flags);
}

UpProcess::UpProcess(Home& home, const StandIn& stand_in, const Arguments& flags)
    : ProxyService(home, stand_in, "up") {
  Append(arguments, {"--server-listen", grpc_port.address(), "--http-listen", http_port.address()});
  Launch(api_port, flags);
}

ServerProcess::ServerProcess(Home& home, const Arguments& flags) : Service(home) {
  arguments = {"server", "--data", home.Path("server")};
  Append(arguments, {"--listen", grpc_port.address(), "--http-listen", http_port.address()});
  home.environment["SECATEUR_CONTEXT"] = home.Path("server/admin.yaml");
  Launch(http_port, flags);
}

Arguments ServerProcess::JoinFlags(const Arguments& token_flags) const {
  Arguments create{"tokens", "create"};
  Append(create, token_flags);
  return {"--join", grpc_port.address(), "--token", std::string(Trim(home_.Ok(create)))};
}

std::string HostFileWith(std::string_view config) {
  return fmt::format(
      "pipeline:\n  outbound:\n    plugins:\n      - inference-parser\n      - name: tool-prune\n"
      "        config: {}\n",
      config);
}

}  // namespace secateur::testing
