#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "agent/pipeline/record.h"
#include "secateur/v1/account_state.pb.h"

namespace secateur::agent {

// Turns o200k tokens into one model's own.
struct Scale {
  int64_t millionths = 1'000'000;
  // With none, the count stands as it is, which for Claude is a floor.
  int64_t samples = 0;

  int64_t Of(int64_t tokens) const { return (tokens * millionths + 500'000) / 1'000'000; }
};

// Learns each model's scale from what sampled opening requests were billed. Not thread-safe.
class Calibration {
 public:
  explicit Calibration(const v1::AccountState& saved = {});
  void Save(v1::AccountState& state) const;

  // Does nothing unless the record has a sample whose bill is for its text and tools alone.
  // `tool_tokens` is the o200k size of the tools that it was sent with.
  void Learn(const RequestRecord& record, int64_t tool_tokens);

  Scale For(const std::string& model) const;

 private:
  // By a hash of the model's name, which may be of any length.
  std::map<uint64_t, v1::ModelScale> models_;
};

}  // namespace secateur::agent
