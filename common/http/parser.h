#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

#include "common/http/head.h"

namespace secateur::http {

// Of a head, and of a chunk's size line or a body's trailers.
inline constexpr size_t kMaxHeadBytes = 64 << 10;

enum class Incoming { kRequest, kResponse, kResponseToHead };

// Beast's HTTP/1 parser, kept out of headers, for one message after another.
class Parser {
 public:
  static std::unique_ptr<Parser> Create(Incoming first);
  virtual ~Parser() = default;

  // Forgets the last message. A parser of requests stays one, and so does a parser of responses.
  virtual void Restart(Incoming next) = 0;

  // Returns how much of `input` it has used; the rest must be offered again, with what follows it.
  // Stops at the end of the head and of the message. Appends the body's bytes, as views into
  // `input`. OUT_OF_RANGE for a head above kMaxHeadBytes; INVALID_ARGUMENT for other faults, among
  // them a body whose length could be read in two ways.
  virtual absl::StatusOr<size_t> Feed(std::string_view input,
                                      std::vector<std::string_view>& body) = 0;

  virtual bool has_head() const = 0;
  // Lasts until Restart.
  virtual const Head& head() const = 0;
  virtual bool done() const = 0;
  // Whether only the connection's end ends this body.
  virtual bool runs_to_close() const = 0;
};

}  // namespace secateur::http
