#pragma once

#include <memory>
#include <optional>
#include <string>

#include "tests/bench/proxy/sink.h"
#include "tests/bench/proxy/workload.h"

namespace secateur::bench {

// A way to a sink, through a proxy or not.
struct Target {
  Sink* sink = nullptr;
  http::Address address;
  // Null for plain text.
  http::TlsContext tls;
  std::string path_prefix;
  std::string headers;
  // If set, `address` is a web proxy's, which is asked to CONNECT to this.
  std::optional<http::Address> origin;
};

// A client with one connection. Calls throw if an answer is not a 200, or not all there.
class Caller {
 public:
  explicit Caller(Target target);

  // Returns the microseconds from the request's first byte to the answer's last.
  double RoundTrip(const Call& call);

  // Leaves the answer open after its start, and returns the provider's end of it.
  std::unique_ptr<http::Connection> OpenStream(const Call& call);
  void ReadBytes(size_t size);
  void ReadToEnd();

 private:
  void Ask(const Call& call);

  const Target target_;
  std::unique_ptr<http::Connection> connection_;
};

}  // namespace secateur::bench
