#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "agent/dialect/dialect.h"
#include "agent/edit/plan.h"
#include "agent/exchange/fail_open.h"
#include "common/json/edits.h"
#include "common/json/scratch.h"

namespace secateur::agent {

// A body, validated and read. It borrows the text and this thread's buffers, so it lives within
// one call.
class ParsedBody {
 public:
  // With no dialect, the body's shape tells which it is.
  ParsedBody(std::string_view text, const Dialect* dialect);
  ParsedBody(const ParsedBody&) = delete;
  ParsedBody& operator=(const ParsedBody&) = delete;
  ~ParsedBody();

  std::string_view text() const { return text_; }
  const Dialect& dialect() const { return *dialect_; }
  const Request& request() const { return request_; }

  // Why it cannot be edited whatever the plan, if it cannot.
  FailOpen Flaw() const;

 private:
  std::string_view text_;
  json::Scratch document_;
  json::Value root_;
  const Dialect* dialect_;
  Request request_;
};

// An edited body, as pieces of the original and of `edits`.
struct Edited {
  json::Edits edits;
  // Empty if the original is to be sent.
  std::vector<std::string_view> pieces;
  size_t size = 0;
  // If that is why there are no pieces.
  FailOpen failure = FailOpen::kNone;
};

// Carries out a plan, and checks the result by reading it again. `proven` says that this plan has
// passed that check on these same tools, so that only edits outside them need it. The result
// borrows from the body's text and from `plan`.
Edited Edit(const ParsedBody& body, const Plan& plan, std::span<const Load> loads = {},
            bool proven = false);

}  // namespace secateur::agent
