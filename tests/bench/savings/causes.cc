#include <algorithm>
#include <string>
#include <vector>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <fmt/format.h>

#include "demo/standin/models.h"
#include "tests/bench/savings/parts.h"
#include "tests/bench/savings/player.h"

namespace secateur::bench {
namespace {

// Neither binds its thinking, so a program can change what it likes.
constexpr const char* kModel = "claude-opus-5";
constexpr const char* kOtherModel = "claude-sonnet-5";
constexpr size_t kStepsBetweenChanges = 7;

void RotateTools(Request& request) {
  boost::json::array tools = boost::json::parse("[" + request.tools + "]").as_array();
  std::rotate(tools.begin(), tools.begin() + 1, tools.end());
  const std::string text = boost::json::serialize(tools);
  request.tools = text.substr(1, text.size() - 2);
}

Fault EverySoOften(const std::function<void(Request&)>& change) {
  return [change](size_t step, Request& request) {
    if (step % kStepsBetweenChanges == kStepsBetweenChanges - 1) change(request);
  };
}

struct Program {
  const char* name;
  // Of all its misses but those after a pause.
  const char* cause;
  const Client& client;
  Fault fault;
};

}  // namespace

void Causes(const Scale& scale) {
  const Client claude_code = Client::ClaudeCode("claude-code-default/01");
  const Client unmarked = Client::SdkProgram();
  int changes = 0;
  const Program programs[] = {
      {"Only pauses", "expired", claude_code, nullptr},
      {"A clock in the system prompt", "system-changed", claude_code,
       [&](size_t, Request& request) {
         request.system = fmt::format(R"({{"type":"text","text":"It is {}."}},{})", ++changes,
                                      claude_code.system);
       }},
      {"Tools in another order", "tool-order", claude_code, EverySoOften(RotateTools)},
      {"Tools that come and go", "tools-changed", claude_code, EverySoOften([&](Request& request) {
         request.tools = fmt::format(R"({},{{"name":"new{}","input_schema":{{}}}})",
                                     claude_code.tools, ++changes);
       })},
      {"A router between models", "model-changed", claude_code, EverySoOften([](Request& request) {
         request.model = request.model == kModel ? kOtherModel : kModel;
       })},
      {"No markers", "no-breakpoints", unmarked, nullptr},
  };

  fmt::print("| Program | Wasted | Reported under its true cause |\n|---|---|---|\n");
  for (const Program& program : programs) {
    const Month month = program.client.is_claude_code
                            ? Sessions(scale.seed, scale.sessions / 10 + 1)
                            : Jobs(scale.seed, scale.sessions / 10 + 1, 40);
    const std::vector<Billed> requests =
        Run({program.client, month, "", kModel, program.fault}).requests;
    int64_t wasted = 0;
    int64_t named = 0;
    for (size_t i = 1; i < requests.size(); ++i) {
      const Billed& request = requests[i];
      if (!request.continues) continue;
      // All that the request before had sent could have been read.
      const int64_t missed =
          std::max<int64_t>(requests[i - 1].tokens.Prompt() - request.tokens.cache_read, 0);
      const standin::Tokens paid = program.client.is_claude_code
                                       ? standin::Tokens{.short_write = missed}
                                       : standin::Tokens{.input = missed};
      const int64_t micros = (*standin::Charge(request.model, paid) -
                              *standin::Charge(request.model, {.cache_read = missed})) /
                             1000;
      wasted += micros;
      if (request.cause == (requests[i - 1].gap > absl::Minutes(5) ? "expired" : program.cause)) {
        named += std::min(micros, request.waste_micros);
      }
    }
    fmt::print("| {} | ${:.2f} | {:.1f}% |\n", program.name, static_cast<double>(wasted) / 1e6,
               Percent(named, wasted));
  }
}

}  // namespace secateur::bench
