#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include <absl/time/civil_time.h>

#include "demo/standin/provider.h"

namespace secateur::standin {

// What an organisation used and owes, by UTC day and model, as Anthropic's two admin APIs and
// OpenAI's report it: paged, limited, and only to a key that starts as their admin keys do. Claude
// models are in Anthropic's reports, and GPT models in OpenAI's. Not thread-safe.
class Reports {
 public:
  struct Line {
    Tokens tokens;
    int64_t nanos = 0;
  };
  using Lines = std::map<std::pair<absl::CivilDay, std::string>, Line>;

  // Vendors may send fewer entries than were asked for. This one always does, to make clients page.
  static constexpr size_t kEntriesAPage = 5;

  void Note(absl::Time time, const Receipt& receipt);

  // Nothing if the request is not for a report.
  std::optional<Response> Handle(const Request& request) const;

 private:
  Lines lines_;
};

}  // namespace secateur::standin
