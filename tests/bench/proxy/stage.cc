#include "tests/bench/proxy/stage.h"

#include <boost/json/parse.hpp>
#include <fmt/format.h>

#include "common/base/text.h"
#include "common/http/client.h"
#include "tests/support/wire/identity.h"

namespace secateur::bench {
namespace {

constexpr std::string_view kNginxConfig = R"(
daemon off; master_process off; pid {folder}/nginx.pid; error_log stderr;
events {{ worker_connections 8192; }}
http {{
  access_log off;
  client_body_temp_path {folder}; proxy_temp_path {folder}; fastcgi_temp_path {folder};
  uwsgi_temp_path {folder}; scgi_temp_path {folder};
  client_max_body_size 0; client_body_buffer_size 128k; keepalive_requests 100000000;
  upstream sink {{ server {sink}; keepalive 128; keepalive_requests 100000000; }}
  server {{
    listen {listen} {ssl};
    ssl_certificate {certificate}; ssl_certificate_key {key}; ssl_protocols TLSv1.3;
    location /up/ {{
      proxy_pass {scheme}://sink/;
      proxy_http_version 1.1; proxy_set_header Connection "";
      proxy_request_buffering off; proxy_buffering off;
      proxy_ssl_protocols TLSv1.3; proxy_ssl_verify on; proxy_ssl_name localhost;
      proxy_ssl_trusted_certificate {certificate};
    }}
  }}
}})";

constexpr std::string_view kNginxStreamConfig = R"(
load_module /usr/lib/nginx/modules/ngx_stream_module.so;
daemon off; master_process off; pid {folder}/nginx.pid; error_log stderr;
events {{ worker_connections 8192; }}
stream {{ server {{ listen {listen}; proxy_pass {sink}; }} }})";

bool Answers(const Target& target) {
  try {
    const Caller caller(target);
    return true;
  } catch (const std::runtime_error&) {
    return false;
  }
}

}  // namespace

Stage::Stage(Tls tls, std::chrono::milliseconds round_trip)
    : tls_(tls),
      identity_(testing::SelfSigned("DNS:localhost,IP:127.0.0.1")),
      certificate_(folder_.Write("certificate.pem", identity_.certificate_chain)),
      key_(folder_.Write("key.pem", identity_.private_key)),
      client_tls_(http::ClientTlsContext(identity_.certificate_chain).value()),
      sink_(tls == Tls::kNone ? std::nullopt : std::optional(identity_), round_trip) {}

Target Stage::Direct() {
  return {&sink_, sink_.address(), tls_ == Tls::kNone ? nullptr : client_tls_};
}

void Stage::Apply(const std::string& fleet) {
  folder_.Ok({"apply", "-f", folder_.Write("fleet.yaml", fleet)});
}

Contender Stage::StartAgent(Cores cores, std::string_view more_fields) {
  const std::string name = fmt::format("agent-{}", ++agents_);
  const Target target{.sink = &sink_, .address = NewAddress(), .path_prefix = "/up"};
  const http::Address api = NewAddress();
  const std::string config = folder_.Write(
      name + ".yaml", fmt::format("remove: {}\n{}\nupstreams: {{up: {{url: '{}', defer: true}}}}\n",
                                  kRemoveList, more_fields, SinkUrl()));
  std::vector<std::string> command = {testing::BuildPath("secateur"),
                                      "agent",
                                      "--name=" + name,
                                      "--data=" + folder_.Path(name),
                                      "--config=" + config,
                                      "--listen=" + target.address.ToString(),
                                      "--api-listen=" + api.ToString()};
  for (std::string& flag : server_.JoinFlags()) command.push_back(std::move(flag));
  Contender agent = Start("agent", command, target, cores);
  agent.api = api;
  if (!testing::WaitUntil([&] {
        const testing::Json hosts = folder_.OkJson({"agents"});
        return testing::IntAt(hosts, "/totalSize") == agents_ &&
               Lowercase(testing::TextAt(hosts, fmt::format("/hosts/{}/state", agents_ - 1)))
                   .ends_with("connected");
      })) {
    throw std::runtime_error("the agent did not join: " + agent.process->Err());
  }
  if (tls_ == Tls::kBothSides) {
    const http::ClientRequest roots{.url = "http://" + api.ToString() + "/v1/ca.pem"};
    if (!testing::WaitUntil([&] { return http::Fetch(roots).ok(); })) {
      throw std::runtime_error("the agent gave no roots: " + agent.process->Err());
    }
    agent.target.tls = http::ClientTlsContext(http::Fetch(roots).value().body).value();
    agent.target.path_prefix.clear();
    agent.target.origin = sink_.address();
  }
  return agent;
}

Target Stage::TunnelThrough(const Contender& agent) {
  // The upstream is the sink's address, so its name is just another host.
  return {.sink = &sink_,
          .address = agent.target.address,
          .tls = client_tls_,
          .origin = http::Address{"localhost", sink_.address().port}};
}

Contender Stage::StartNginx() { return StartNginxWith(kNginxConfig, NewTarget("/up")); }

Contender Stage::StartNginxStream() { return StartNginxWith(kNginxStreamConfig, NewTarget("")); }

Contender Stage::StartNginxWith(std::string_view config, const Target& target) {
  const std::string file = folder_.Write(
      "nginx.conf", fmt::format(fmt::runtime(config), fmt::arg("folder", folder_.Path("nginx")),
                                fmt::arg("sink", sink_.address().ToString()),
                                fmt::arg("listen", target.address.ToString()),
                                fmt::arg("ssl", target.tls ? "ssl" : ""),
                                fmt::arg("certificate", certificate_), fmt::arg("key", key_),
                                fmt::arg("scheme", tls_ == Tls::kNone ? "http" : "https")));
  folder_.Write("nginx/nginx.pid", "");
  return Start("nginx", {"/usr/sbin/nginx", "-e", "stderr", "-c", file}, target, Cores::kLast);
}

Contender Stage::StartPortkey(const std::string& node, const std::string& script) {
  Target target = NewTarget("");
  target.headers =
      fmt::format("x-portkey-provider: anthropic\r\nx-portkey-custom-host: {}/v1\r\n", SinkUrl());
  return Start("portkey",
               {node, script, "--headless", fmt::format("--port={}", target.address.port)}, target,
               Cores::kLast);
}

Contender Stage::Start(const std::string& name, const testing::Arguments& command, Target target,
                       Cores cores) {
  RunOn(cores);
  auto process = std::make_unique<testing::Process>(
      command, testing::Environment{{"HOME", folder_.path()}, {"SECATEUR_CA_FILE", certificate_}},
      folder_.path());
  RunOn(Cores::kFirst);
  if (!testing::WaitUntil([&] { return !process->Running() || Answers(target); }) ||
      !process->Running()) {
    throw std::runtime_error(name + " did not start: " + process->Err());
  }
  return {std::move(process), std::move(target)};
}

http::Address Stage::NewAddress() { return {"127.0.0.1", ports_.emplace_back().number()}; }

Target Stage::NewTarget(std::string path_prefix) {
  return {&sink_, NewAddress(), tls_ == Tls::kBothSides ? client_tls_ : nullptr,
          std::move(path_prefix)};
}

std::string Stage::SinkUrl() const {
  return fmt::format("{}://{}", tls_ == Tls::kNone ? "http" : "https", sink_.address().ToString());
}

void VerifyLedger(const Contender& agent, int64_t requests) {
  std::string usage;
  if (!testing::WaitUntil([&] {
        const auto answer = http::Fetch({.url = "http://" + agent.api.ToString() + "/v1/usage"});
        Check(answer.status());
        usage = answer->body;
        const boost::json::value totals = boost::json::parse(usage).at("totals");
        return totals.at("requests") == requests &&
               totals.at("outputTokens") == requests * kOutputTokens &&
               totals.at("avoidedMicros").as_int64() > 0;
      })) {
    throw std::runtime_error(
        fmt::format("the agent did not meter {} requests: {}", requests, usage.substr(0, 1000)));
  }
}

}  // namespace secateur::bench
