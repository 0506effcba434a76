#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "agent/accounting/sizes.h"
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

// Learns from the bills of sampled opening requests how a provider counts.
//
// Our counts are in o200k and a bill is in the model's own tokens, so each model has a scale. A
// bill also shows whether tokens that may or may not be billed were: tools sent with
// `defer_loading`, and definitions that nothing refers to. It does so only if it is too large to be
// without them, or too small to be with them, at any scale that the model could have. Not
// thread-safe.
class Calibration {
 public:
  explicit Calibration(const v1::AccountState& saved = {});
  void Save(v1::AccountState& state) const;

  // Does nothing unless the record has a sample whose bill is for its text and tools alone.
  void Learn(const RequestRecord& record, const ToolSizes& sizes);

  Scale For(const std::string& model) const;
  // Whether it holds at the record's upstream; nothing while no bill has shown that.
  std::optional<bool> Holds(Premise premise, const RequestRecord& record) const;

 private:
  void LearnScale(const std::string& model, int64_t billed, int64_t counted, int64_t tool_tokens,
                  bool certain);
  std::optional<bool> WasBilled(const v1::DoubtfulBill& bill, const std::string& model) const;

  // By a hash of the model's name, which may be of any length.
  std::map<uint64_t, v1::ModelScale> models_;
  // By a hash of the host, the model and the premise.
  std::map<uint64_t, v1::DoubtfulBill> bills_;
};

}  // namespace secateur::agent
