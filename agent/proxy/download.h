#pragma once

#include <memory>
#include <string>

#include "agent/proxy/client.h"
#include "common/codec/decoder.h"

namespace secateur::agent::proxy {

// An answer on its way to the client, which gets each byte as it came and as soon as it came. The
// exchange then gets a decoded copy. Calls fail as Client::Drive does.
class Download {
 public:
  // `upstream` has read the answer's head.
  Download(Client& client, Peer& upstream);

  // Reads on without relaying. Returns the decoded body, or nullopt if it is too long for a
  // rejection or cannot be decoded.
  Task<absl::StatusOr<std::optional<std::string>>> HoldBack();

  // Tells `exchange` of the answer's head, and later of its body.
  void ShowTo(Exchange& exchange);

  // Whether the client can tell the answer's end without the connection closing.
  bool delimited() const { return delimited_; }

  // Sends the head, what was held back, and the rest.
  Task<absl::Status> Relay(bool keep_alive);

 private:
  Task<absl::Status> ReadMore();
  void Meter(std::string_view content);

  Client& client_;
  Peer& upstream_;
  const std::optional<codec::Coding> coding_;
  // An HTTP/1.0 client knows no chunks.
  const bool chunked_;
  const bool delimited_;
  std::string held_wire_;
  std::string held_content_;
  // Null unless it wants the body.
  Exchange* exchange_ = nullptr;
  std::unique_ptr<codec::Decoder> decoder_;
};

}  // namespace secateur::agent::proxy
