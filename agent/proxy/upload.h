#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "agent/proxy/client.h"
#include "agent/proxy/rewrite.h"
#include "common/codec/coding.h"

namespace secateur::agent::proxy {

// A request's body on its way from the client, past the exchange, to the upstream.
class Upload {
 public:
  explicit Upload(Client& client);

  // Reads as much of the body as is to be held, and shows it to `exchange`, which may be null.
  // Fails as Client::Drive does, or with RESOURCE_EXHAUSTED if the budget stays used up.
  Task<absl::Status> Receive(Exchange* exchange);
  // Shows what was received to another exchange, and sends what that chooses.
  Task<absl::Status> ShowTo(Exchange& exchange);
  // Chooses what is sent from now on.
  Task<absl::Status> Replace(Outgoing outgoing);

  // Whether all of the body is here, so that it can be sent more than once.
  bool whole() const { return whole_; }
  BodyFraming framing() const;
  // Of a whole body: as it goes over the wire.
  std::vector<std::string_view> body() const;

  // Sends `head` and the body. Returns early, without an error, once `answered` says so; it is
  // asked when the upstream stops taking bytes.
  Task<absl::Status> Send(Peer& upstream, std::string_view head,
                          absl::FunctionRef<bool()> answered);
  bool fully_sent() const { return fully_sent_; }

  void Release();

 private:
  Task<absl::Status> Hold(size_t limit);
  Task<absl::Status> Reserve(size_t total);
  absl::Status Show(Exchange& exchange);
  void Choose(Outgoing outgoing);
  Task<absl::Status> Write(Peer& upstream, std::vector<std::string_view>& pieces,
                           absl::FunctionRef<bool()> answered);

  Client& client_;
  const http::Head& head_;
  const std::optional<codec::Coding> coding_;
  // As the client sent it, as the exchange sees it if that differs, and edited and coded again.
  BodyBuffer received_;
  BodyBuffer decoded_;
  std::string recoded_;
  // Empty if there is no edit.
  std::vector<std::string_view> edited_;
  bool whole_ = false;
  bool fully_sent_ = false;
  bool interrupted_ = false;
};

}  // namespace secateur::agent::proxy
