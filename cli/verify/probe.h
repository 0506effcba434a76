#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <boost/json/value.hpp>

#include "cli/verify/route.h"
#include "cli/verify/sample_tools.h"

// The requests that `verify` sends, in each API.
namespace secateur::verify {

// A conversation, as a client would hold it.
class Probe {
 public:
  Probe(const Route& route, const std::string& prompt, const std::vector<ProbeTool>& tools,
        int64_t most_output);

  // Sets a top-level field of the body.
  Probe& Set(std::string_view key, boost::json::value value);
  Probe& Stream();
  // Both only for Claude's two APIs. The second sets a system prompt with a breakpoint after it.
  Probe& Think();
  Probe& Cache(const std::string& system);

  // Adds a whole answer, then a result for each of its calls or, if it has none, a new prompt.
  void Hear(std::string_view answer);

  std::string Body() const;

 private:
  boost::json::array& History();

  Route route_;
  boost::json::object body_;
};

// The request that counts the tokens of `body`, and the figure in its answer.
std::string ForCounting(const Route& route, const std::string& body);
std::optional<int64_t> CountIn(std::string_view answer);

}  // namespace secateur::verify
