#pragma once

#include <string>
#include <vector>

// The made-up tools and text that `verify` sends.
namespace secateur::verify {

struct ProbeTool {
  std::string name;
  std::string description;
  std::string schema = R"({"type":"object","properties":{"query":{"type":"string"}}})";
};

// About `words` words that mean nothing. Each is about a token.
std::string Filler(int words);

// Tools with the mix of prose and schema that an MCP server's have, since tokenizers differ most
// on that. Each takes about 200 tokens, and its name begins with `prefix`.
std::vector<ProbeTool> ServerTools(const std::string& prefix, int count);

}  // namespace secateur::verify
