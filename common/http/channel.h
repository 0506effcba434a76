#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include <absl/status/status.h>

#include "common/http/socket.h"
#include "common/http/tls.h"

struct ssl_st;

namespace secateur::http {

// How a step that never blocks went.
enum class Flow {
  kDone,
  // Call again.
  kMore,
  // Call again once the socket is ready.
  kBlocked,
  // See error().
  kFailed,
};

// The bytes of one connection, with or without TLS. Not thread-safe.
class Channel {
 public:
  explicit Channel(Socket socket);
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel();

  // Handshake follows either of these. The peer of ConnectTls must prove to be `host`.
  void AcceptTls(const TlsContext& context);
  void ConnectTls(const TlsContext& context, const std::string& host);
  Flow Handshake();

  // On kDone, `size` is at least 1. The end of the input is kFailed, with closed() true.
  Flow Read(std::span<char> into, size_t& size);

  // Takes what it sends off the front of `pieces`. kDone once the kernel has it all.
  Flow Write(std::span<std::string_view>& pieces);

  // Sends the end of the input; reading goes on.
  void EndOutput();

  // A read that found the socket drained is not tried again until the owner, who watches the
  // socket, calls MarkReadable. That saves a system call for each message.
  bool readable() const { return readable_; }
  void MarkReadable() { readable_ = true; }
  bool write_blocked() const { return write_blocked_; }

  const absl::Status& error() const { return error_; }
  // The peer ended its output in good order.
  bool closed() const { return closed_; }
  // TLS itself failed, as with an alert from the peer, and not the connection under it.
  bool tls_failed() const { return tls_failed_; }
  // Whether the peer provably had closed before any byte after the first `sent` reached it.
  bool ClosedBefore(uint64_t sent) const;

  uint64_t sent() const { return sent_; }
  uint64_t received() const { return received_; }
  const Socket& socket() const { return socket_; }

 protected:
  Flow Fail(absl::Status error);
  void PresumeDrained() { readable_ = false; }
  // Bytes that were read as plain text, and turn out to open a TLS handshake.
  void PutBack(std::string_view bytes) { put_back_ = bytes; }

 private:
  friend struct ChannelBio;

  void StartTls(const TlsContext& context);
  Flow Receive(std::span<char> into, size_t& size);
  Flow Send(std::span<std::string_view>& pieces);
  Flow FlushRecords();
  void Encrypt(std::span<std::string_view>& pieces);
  Flow TlsOutcome(int result);
  Flow FailWith(int error);

  Socket socket_;
  std::unique_ptr<ssl_st, void (*)(ssl_st*)> tls_;
  // Made by OpenSSL, and not yet sent.
  std::string records_;
  std::string put_back_;
  absl::Status error_;
  uint64_t sent_ = 0;
  uint64_t received_ = 0;
  bool readable_ = true;
  bool write_blocked_ = false;
  bool closed_ = false;
  bool broken_ = false;
  bool tls_failed_ = false;
};

}  // namespace secateur::http
