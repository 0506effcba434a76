#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <boost/json/value.hpp>

#include "agent/dialect/dialect.h"

// The requests that `verify` sends, in the three APIs that it knows.
namespace secateur::verify {

enum class Api { kMessages, kResponses, kChat };

const agent::Dialect& DialectOf(Api api);
// Each follows an upstream's URL. The second is empty if the API cannot count.
std::string_view PathOf(Api api);
std::string_view CountingPathOf(Api api);

struct ProbeTool {
  std::string name;
  std::string description;
  std::string schema = R"({"type":"object","properties":{"query":{"type":"string"}}})";
};

// A conversation, as a client would hold it.
class Probe {
 public:
  Probe(Api api, const std::string& model, const std::string& prompt,
        const std::vector<ProbeTool>& tools, int64_t most_output);

  // Sets a top-level field of the body.
  Probe& Set(std::string_view key, boost::json::value value);
  Probe& Stream();

  // Adds a whole answer, then a result for each of its calls or, if it has none, a new prompt.
  void Hear(std::string_view answer);

  std::string Body() const;

 private:
  Api api_;
  boost::json::object body_;
};

// `body` without the fields that a token count refuses.
std::string ForCounting(const std::string& body);

// About `words` words that mean nothing. Each is about a token.
std::string Filler(int words);

}  // namespace secateur::verify
