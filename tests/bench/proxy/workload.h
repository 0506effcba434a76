#pragma once

#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "tests/bench/proxy/apis.h"

namespace secateur::bench {

// A request, and the answer that it is to get. The views last until the workload's next call.
struct Call {
  std::string_view path;
  // Whole lines.
  std::string_view headers;
  std::vector<std::string_view> body;
  size_t body_bytes = 0;
  bool streamed = true;
  std::string answer_start;
  std::string answer_event;
  std::string answer_end;
};

// Whether the client has the loader, which every second conversation has then called.
enum class Loader { kAbsent, kPresent };

// Conversations that take turns at random. Each starts at about `body_bytes`, from a recorded
// request and a made-up past; grows by a tool call and its result with every request; and gives way
// to a new one after a while. The same seed gives the same requests, and no request comes twice.
class Workload {
 public:
  Workload(const Api& api, size_t body_bytes, uint64_t seed, size_t conversations = 8,
           Loader loader = Loader::kAbsent);

  Call Next();

 private:
  struct Conversation {
    std::string headers;
    // Up to the end of the history's last element, and from there on.
    std::string front;
    std::string back;
    // Of the last answer; empty before the first.
    std::string id;
    size_t turns_left = 0;
    size_t cached_tokens = 0;
  };

  Conversation Begin();
  void AddTurn(Conversation& conversation, const std::string& id, size_t text_bytes, bool thought);
  std::string NewId(size_t size = 24);

  const Api& api_;
  const size_t body_bytes_;
  const Loader loader_;
  std::mt19937_64 random_;
  std::string path_;
  Conversation opening_;
  // The recorded session's, wherever it stands.
  std::string session_id_;
  std::vector<Conversation> conversations_;
};

}  // namespace secateur::bench
