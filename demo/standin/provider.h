#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/clock.h"
#include "demo/standin/answer.h"
#include "demo/standin/wire.h"

namespace secateur::standin {

// Billed tokens, by tier. No tier includes another.
struct Tokens {
  int64_t input = 0;
  int64_t cache_read = 0;
  int64_t short_write = 0;
  int64_t long_write = 0;
  int64_t output = 0;

  int64_t Prompt() const { return input + cache_read + short_write + long_write; }
  Tokens& operator+=(const Tokens& more) {
    for (const auto tier : {&Tokens::input, &Tokens::cache_read, &Tokens::short_write,
                            &Tokens::long_write, &Tokens::output}) {
      this->*tier += more.*tier;
    }
    return *this;
  }
  bool operator==(const Tokens&) const = default;
};

// What became of one request.
struct Receipt {
  Question question;
  // Of the body, decoded.
  int64_t bytes = 0;
  int status = 0;
  // The message of a refusal.
  std::string error;
  // Replayed thinking blocks that failed their check, whether or not the request was refused.
  int stale_thinking_blocks = 0;
  Tokens tokens;
  // Billionths of a dollar; unset if nothing is charged or the model has no rates (see models.cc).
  std::optional<int64_t> nanos;
};

struct Bill {
  // Answered with 200, token counting aside.
  int64_t requests = 0;
  int64_t unpriced_requests = 0;
  int64_t refused_requests = 0;
  Tokens tokens;
  int64_t nanos = 0;

  int64_t Micros() const { return (nanos + 500) / 1000; }
};

struct LogEntry {
  // As they went over the wire, content codings included.
  Request request;
  Response response;
  Receipt receipt;
};

inline constexpr int64_t kTokensAnImage = 1200;

// What an endpoint that only looks like a vendor's may do with deferred tools.
enum class Deferral {
  kWorks,
  kRefused,
  // It answers 200, shows the model every tool and bills them all.
  kIgnored,
};

struct Options {
  // Unset: the system's.
  Clock clock;
  // Unset: a token for every four bytes. Called once for each distinct text.
  std::function<int64_t(std::string_view)> count_tokens;
  // Unset: the default Answer.
  Script script;
  // Ids and signatures follow from this. Any stand-in accepts the signatures of any other.
  uint64_t seed = 1;
  // Stale thinking gets a 200 from the models that may answer it either way.
  bool tolerates_stale_thinking = false;
  // How many of the newest requests Log keeps.
  size_t log_limit = 1000;
  // As a gateway has them: from the name in a request to the model that serves it.
  std::map<std::string, std::string> aliases;
  Deferral deferral = Deferral::kWorks;
  // Two more faults of look-alike endpoints. The second answers `max_tokens: 0` with output.
  bool refuses_cache_markers = false;
  bool ignores_token_limit = false;
};

// An LLM provider with no model behind it. It speaks each dialect at its vendor's paths, under any
// base path; keeps a prompt cache; signs and checks thinking; refuses what vendors refuse; and
// bills, with reports of that for an admin key. Thread-safe. It never sleeps: pauses are for a
// server to keep.
class Provider {
 public:
  explicit Provider(Options options = {});
  ~Provider();

  Response Handle(const Request& request, Receipt* receipt = nullptr);

  void SetScript(Script script);
  // As when the provider evicts entries, or a gateway moves to another account.
  void ForgetCache();
  Bill GetBill() const;
  std::vector<LogEntry> Log() const;
  // Throws if the log is empty.
  LogEntry Last() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace secateur::standin
