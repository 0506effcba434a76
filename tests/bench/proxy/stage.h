#pragma once

#include <list>
#include <memory>
#include <string>

#include "tests/bench/gauges/gauges.h"
#include "tests/bench/proxy/caller.h"
#include "tests/harness/harness.h"

namespace secateur::bench {

// A running proxy.
struct Contender {
  std::unique_ptr<testing::Process> process;
  Target target;
  // The agent's alone.
  http::Address api;
};

// With TLS on both sides, the agent is reached by CONNECT, as a connected client reaches it.
enum class Tls { kNone, kUpstream, kBothSides };

// A sink, and the proxies that are started in front of it. They must end before it does.
class Stage {
 public:
  explicit Stage(Tls tls, std::chrono::milliseconds round_trip = {});

  Target Direct();
  // Gives the fleet these lists, in the YAML of `secateur apply`.
  void Apply(const std::string& fleet);
  // The real `secateur agent`, joined to a server, with kRemoveList and `more_fields` in its file.
  Contender StartAgent(Cores cores = Cores::kLast, std::string_view more_fields = "");
  Contender StartNginx();
  // For TLS on both sides: ways to the sink that leave its TLS alone.
  Target TunnelThrough(const Contender& agent);
  Contender StartNginxStream();
  // `script` is the gateway's start-server.js.
  Contender StartPortkey(const std::string& node, const std::string& script);

  uint64_t received_bytes() const { return sink_.received_bytes(); }

 private:
  Contender Start(const std::string& name, const testing::Arguments& command, Target target,
                  Cores cores);
  Contender StartNginxWith(std::string_view config, const Target& target);
  http::Address NewAddress();
  Target NewTarget(std::string path_prefix);
  std::string SinkUrl() const;

  const Tls tls_;
  const http::TlsIdentity identity_;
  testing::Home folder_;
  const testing::ServerProcess server_{folder_};
  const std::string certificate_;
  const std::string key_;
  const http::TlsContext client_tls_;
  std::list<testing::Port> ports_;
  int agents_ = 0;
  Sink sink_;
};

// Throws unless the agent's ledger holds exactly `requests`, each with its usage, and a saving.
void VerifyLedger(const Contender& agent, int64_t requests);

}  // namespace secateur::bench
