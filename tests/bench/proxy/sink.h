#pragma once

#include <atomic>
#include <chrono>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "common/http/connection.h"

namespace secateur::bench {

// The provider: reads a request without looking at it, and sends the answer that was laid out.
class Sink {
 public:
  // It waits `round_trip` wherever a network would: twice for a connection, once for a request.
  Sink(const std::optional<http::TlsIdentity>& identity, std::chrono::milliseconds round_trip);
  ~Sink();

  const http::Address& address() const { return address_; }

  // For the requests from now on. If `hand_over`, the connection then goes to TakeConnection.
  void LayOut(std::string answer, bool hand_over = false);
  // Waits for one.
  std::unique_ptr<http::Connection> TakeConnection();

  // Of request bodies.
  uint64_t received_bytes() const { return received_bytes_; }

 private:
  void Serve(std::unique_ptr<http::Connection> connection);

  const http::TlsContext tls_;
  const std::chrono::milliseconds round_trip_;
  const http::Socket socket_;
  const http::Address address_;
  std::atomic<uint64_t> received_bytes_ = 0;
  std::mutex mutex_;
  std::string answer_;
  bool hand_over_ = false;
  std::unique_ptr<http::Connection> handed_over_;
  std::list<std::jthread> servers_;
  std::thread acceptor_;
};

// Throws unless `status` is OK.
void Check(const absl::Status& status);
std::chrono::steady_clock::time_point InAMinute();
std::string Chunk(std::string_view data);

}  // namespace secateur::bench
