#pragma once

#include <memory>
#include <string>
#include <vector>

#include "common/http/message/address.h"
#include "common/pki/certificates.h"

namespace secateur::server {

class Api;
class Enrolment;
class HubThread;

struct RpcOptions {
  http::Address address;
  // Whose client certificates count.
  std::string ca_certificate;
  // A caller gets the first that has the name that it asks for, or else the first of all.
  std::vector<pki::KeyPair> identities;
};

// The gRPC port, always TLS: agents by their certificates, and operators by their tokens.
class RpcListener {
 public:
  // `api`, `enrolment` and `hub` are borrowed.
  static absl::StatusOr<std::unique_ptr<RpcListener>> Start(const RpcOptions& options,
                                                            const Api& api,
                                                            const Enrolment& enrolment,
                                                            HubThread& hub);

  // Gives running calls a moment, cancels the rest and waits for them.
  virtual ~RpcListener() = default;

  // As bound.
  virtual const http::Address& address() const = 0;
};

}  // namespace secateur::server
