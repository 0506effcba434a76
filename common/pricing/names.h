#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "secateur/v1/pricing.pb.h"

// How clouds and clients decorate the name of a model.
namespace secateur::pricing {

struct Spelling {
  std::string name;
  // The Bedrock region prefix, such as "eu", that was taken off to get here; or empty.
  std::string dropped_region;
};

// `model` in lower case, then with one decoration after another taken off. The last is the barest,
// as its vendor writes it: claude-haiku-4-5 for a gateway's anthropic/claude-4.5-haiku:thinking.
// Nothing is ever matched by prefix: claude-opus-5-5 is not claude-opus-5.
std::vector<Spelling> Spellings(std::string_view model);

struct ClaudeVersion {
  // Such as "opus".
  std::string family;
  // Major and minor; a minor of 0 is left out.
  std::vector<int> numbers;
};

// The family and version in a Claude's name, in whatever order and with whatever separators.
std::optional<ClaudeVersion> FindClaudeVersion(std::string_view name);

// Whether `model` is Bedrock's name for one of Anthropic's or OpenAI's, and so tells its region.
bool IsBedrockId(std::string_view model);

// What the table puts before the models that `host` serves, such as "azure/".
std::vector<std::string> TablePrefixes(std::string_view host);

// Whether `host` is one of Vertex's endpoints for a region or a group of them.
bool IsRegionalVertex(std::string_view host);

// How closely a pattern fits: any exact name beats any glob, and a longer glob a shorter one.
// 0 is not at all.
using Fit = size_t;

// An earlier one of `names`, which are in lower case, fits better than a later one.
Fit BestFit(std::string_view pattern, const std::vector<std::string>& names);

struct HostMatch {
  Fit fit = 0;
  std::string_view pattern = "*";
};

// The pattern of `endpoint` that fits `host` best. A host with no port is on 443.
HostMatch MatchHost(const v1::EndpointOverride& endpoint, std::string_view host);

// `host` in lower case, without its port.
std::string HostName(std::string_view host);

}  // namespace secateur::pricing
